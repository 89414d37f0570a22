# SPDX-License-Identifier: GPL-2.0-only
"""--format=branches, against the simulator's exact counts."""

import re
from pathlib import Path

import pytest

from support.programs import CLANG, GCC, marked_line
from support.recording import Recording, record, simulate

SEARCH = "-fno-unroll-loops search.c"
# It would choose a conditional move by themselves.
GCC_BRANCHES = f"{GCC} -fno-if-conversion -fno-if-conversion2"
COMPARISON = f"search.c:{marked_line('search.c', 'comparison')} find"


def branches(profgen, *options: str) -> tuple[str, list[list[str]]]:
    text = profgen.succeeds("--format=branches", *options).stdout.decode()
    rows = re.findall(
        r"^ +(\S+) +(\S+) +(\S+) +([\d-]+) +(\S+)  (cmov|    )  (.*) \(0x(\w+)\)", text, re.M
    )
    return text, rows


def truth(address: str, binary) -> tuple[int, int]:
    row = re.search(rf"^{address} (\d+) (\d+) {binary}$", Path("perf.data.truth").read_text(), re.M)
    return int(row[1]), int(row[2])


@pytest.mark.parametrize(
    ("compiler", "recording"),
    [
        (CLANG, "--taken=211 --miss-skid=53 --max-skid=40"),
        (CLANG, "--instructions=997 --miss-skid=53"),
        (CLANG, "--instructions=101 --miss=53 --no-lbr"),
        (CLANG, "--taken=211 --miss=53 --vary-period"),
        (CLANG, "--taken=211"),
        (CLANG, "--spe=31"),
        (CLANG, "--spe=31 --packets"),
        (GCC_BRANCHES, "--taken=211 --miss-skid=53"),
    ],
)
def test_the_comparison_of_a_binary_search_comes_first(profgen, make, compiler, recording):
    binary = make(f"{compiler} {SEARCH}")
    simulate("perf.data", recording, binary)
    text, rows = branches(profgen)
    _, _, rate, executions, taken, fix, place, address = rows[0]
    runs, misses = truth(address, binary)

    assert (place, fix) == (COMPARISON, "cmov")
    assert f"inlined at search.c:{marked_line('search.c', 'call')} main" in text
    assert float(rate[:-1]) == pytest.approx(100 * misses / runs, abs=5)
    assert float(taken[:-1]) == pytest.approx(50, abs=5)
    assert int(executions) == pytest.approx(runs, rel=0.05)
    assert ("__builtin_unpredictable" if compiler == CLANG else "_with_probability") in text
    assert rows[1][5] != "cmov"


def test_the_advice_removes_the_misses(profgen, make):
    found = []
    for hint in ("", "-DHINT=__builtin_unpredictable"):
        simulate("perf.data", "--spe=31", make(f"{CLANG} {hint} {SEARCH}"))
        found.append([row[6] for row in branches(profgen)[1]])

    assert COMPARISON in found[0] and COMPARISON not in found[1]


def test_plain_samples_give_candidates_and_say_so(profgen, make):
    binary = make(f"{CLANG} {SEARCH}")
    simulate("perf.data", "--instructions=101 --no-lbr", binary)
    text, rows = branches(profgen, "--top=1")

    assert "no miss was measured" in text
    assert [(*row[:3], row[6]) for row in rows] == [("-", "-", "-", COMPARISON)]


def test_a_real_timer(profgen, make):
    record(make(f"{CLANG} {SEARCH}"), "15000000")
    text, rows = branches(profgen)

    assert "no miss was measured" in text and any(row[6].endswith(" find") for row in rows)


@pytest.mark.quick
def test_misses_alone_have_no_rate(profgen, make):
    simulate("perf.data", "--miss=53 --no-lbr", make(f"{CLANG} {SEARCH}"))
    text, rows = branches(profgen)

    assert "not measured" in text and rows[0][2:7] == ("-", "-", "-", "cmov", COMPARISON)


def test_saved_counts_and_company_change_nothing(profgen, make):
    simulate("perf.data", "--taken=211 --miss-skid=53", make(f"{CLANG} {SEARCH}"))
    alone = profgen.succeeds("--format=branches").stdout

    assert profgen.succeeds("--format=branches", "--next", "-o", "all.counts").stdout == alone
    assert profgen.succeeds("merge", "all.counts", "--format=branches").stdout == alone


def test_an_event_that_tells_nothing_of_branches(profgen, leaves):
    recording = Recording("page-faults", lbr=False, counter=(1, 2))
    recording.start(leaves).visit("alpha")
    recording.write()

    assert "--misses" in profgen.run("--format=branches").errors

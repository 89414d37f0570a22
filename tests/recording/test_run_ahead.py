# SPDX-License-Identifier: GPL-2.0-only
"""`record -b` on a machine that records no branches, and what its recordings are good for."""

import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from support import peers
from support.bolt import tools  # noqa: F401
from support.commands import run
from support.mock_perf import no_branch_recorder  # noqa: F401
from support.product import Product
from support.profiles import parse
from support.programs import CLANG, FRAMES, LIBRARY, PROBES
from support.views import parse_report

OFTEN = ("record", "--burst-rate=3000")
DICE = "-DROUNDS=5000000 dice.c"
# Runs a command under a seccomp filter that refuses ptrace, as a container's can.
WITHOUT_PTRACE = """
import ctypes, os, struct, sys
rows = [(0x20, 0, 0, 0), (0x15, 0, 1, 101), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))
libc = ctypes.CDLL(None)
libc.prctl(38, 1, 0, 0, 0)
assert not libc.prctl(22, 2, struct.pack("HP", len(rows), ctypes.addressof(code)), 0, 0)
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def dice(make):
    return make(f"{CLANG} -Wl,--emit-relocs {DICE}", "dice")


@pytest.fixture
def spin(make):
    return make(f"{CLANG} spin.c", "spin")


def branches() -> list[list[tuple[int, int]]]:
    """Those of each burst, the newest first, as perf reads them."""
    printed = run("perf", "script", "-F", "brstack").stdout
    stacks = (re.findall(r"(0x\w+)/(0x\w+)/", line) for line in printed.splitlines())
    return [[(int(a, 16), int(b, 16)) for a, b in stack] for stack in stacks if stack]


@pytest.mark.quick
def test_views_take_the_time_and_optimisers_the_branches(profgen, dice):
    said = profgen.succeeds(*OFTEN, "-v", "--", dice).stderr
    assert re.search(r"\d+ bursts of run-ahead.*\n *ended: \d+ at full length", said)
    assert re.search(r"held for [\d.]+ ms", said)

    (event,) = parse_report(profgen.succeeds().stdout.decode())
    assert event.startswith("cpu-clock")
    result = profgen.succeeds(*Product.TEXT, "--strict", "-v")
    assert "run-ahead:u" in result.stderr and "estimated" not in result.stderr
    assert "of other events are for other outputs" in result.stderr


@pytest.mark.quick
def test_a_profile_of_a_command_implies_it(profgen, dice):
    assert "bursts of run-ahead" in profgen.succeeds("record", *Product.TEXT, dice).stderr
    refused = profgen.succeeds("record", "--branch-any=0", *Product.TEXT, dice).stderr
    assert "run-ahead" not in refused and "estimated" in refused


def test_other_tools_read_the_recording(profgen, dice):
    profgen.succeeds(*OFTEN, "--", dice)

    report = run("perf", "report", "-b", "--stdio", "-s", "symbol_from,symbol_to").stdout
    assert re.search(r"main +\[\.\] roll", report)
    assert profgen.text(dice) == peers.llvm_profgen(dice, "--perfdata=perf.data")
    run("perf2bolt", dice, "-p", "perf.data", "-o", "peer.fdata")
    assert re.search(r"^1 main \w+ 1 roll", Path("peer.fdata").read_text(), re.M)


@pytest.mark.parametrize("link", ["", "-static"])
def test_the_odds_are_the_programs_and_no_miss_is_claimed(profgen, make, link):
    profgen.succeeds(*OFTEN, "--", make(f"{CLANG} {link} {DICE}", "dice"))
    table = profgen.succeeds("--format=branches").stdout.decode()

    odds = {line: float(taken) for taken, line in re.findall(r"([\d.]+)% +dice.c:(\d+)", table)}
    rarer = [min(odds[line], 100 - odds[line]) for line in ("23", "25")]
    assert rarer == pytest.approx([25, 50], abs=2)
    assert "no miss was measured" in table


def test_children_and_new_programs_are_followed(profgen, make, spin):
    other = make(f"{CLANG} -O1 spin.c", "other")
    profgen.succeeds(*OFTEN, "--", spin, "first", "fork", "second", "exec", other, "first")

    for binary, functions in ((spin, {"first", "second"}), (other, {"first"})):
        result = profgen.succeeds("--binary", binary, *Product.TEXT)
        assert set(parse(Product.OUTPUT.read_text())) - {"main"} == functions
        assert "ranges dropped" not in result.stderr


@pytest.mark.parametrize("how", ["jit", "dlopen"])
def test_code_that_is_replaced_is_not_run_again(profgen, make, how):
    """Two loops, of different lengths, take turns at one address."""
    steps = (1, 9) if how == "dlopen" else ()
    libraries = [make(f"{CLANG} {LIBRARY} -DSTEP={n} changing.c", f"lib{n}.so") for n in steps]
    profgen.succeeds("record", "-b", "--", make(f"{CLANG} changing.c"), *libraries or ["jit"])

    loops = [Counter(stack).most_common(1)[0] for stack in branches()]
    ((start, _),) = Counter(to for (_, to), _ in loops).most_common(1)
    lengths = [end - to for (end, to), turns in loops if turns > 900 and to == start]
    changes = sum(a != b for a, b in pairwise(lengths))
    assert len(set(lengths)) == 2 and changes > 30


def test_data_in_the_place_of_a_library_is_not_read_as_its_code(profgen, make):
    library = make(f"{CLANG} {LIBRARY} -DSTEP=1 changing.c", "lib1.so")
    hazards = make(f"{CLANG} hazards.c")
    profgen.succeeds("record", "--binary", hazards, *Product.TEXT, hazards, "reuse", library)

    functions = parse(Product.OUTPUT.read_text())
    assert "sees_zeros" in functions and "sees_code" not in functions


def test_brief_processes_get_their_share(profgen, make):
    profgen.succeeds("record", *Product.TEXT, make(f"{CLANG} hazards.c"), "brief")

    functions = parse(Product.OUTPUT.read_text())
    assert functions["brief"].total > functions["lasting"].total / 4


def test_the_timer_can_have_dwarf_chains(profgen, dice):
    record = (*OFTEN, "--call-graph=dwarf")
    assert b"roll:" in profgen.succeeds(*record, "--format=text", dice).stdout
    profgen.succeeds(*record, dice)
    assert b"main;roll " in profgen.succeeds("--format=folded").stdout
    assert "roll:" in profgen.text(dice)


def test_call_chains_give_contexts(profgen, make):
    binary = make(f"{CLANG} {FRAMES} {PROBES} sides.c", "sides")
    profgen.succeeds(*OFTEN, "-g", "--", "sh", "-c", '"$0"; "$0"; "$0"; "$0"; "$0"', binary)
    text = profgen.text(binary, "--gen-cs-nested-profile=0", "--csspgo-preinliner=0")

    totals = dict(re.findall(r"^\[main:\d+ @ (\w+):\d+ @ leaf\]:(\d+)", text, re.M))
    assert int(totals["left"]) / int(totals["right"]) == pytest.approx(3, rel=0.15)


def test_few_bursts_are_thin_however_dense(profgen, dice):
    result = profgen.succeeds("record", "--burst-rate=100", *Product.TEXT, dice)
    assert re.search(r"is thin: it rests on \d+ samples?.* record about", result.warnings)


def test_a_slow_timer_leaves_the_rate_of_bursts_alone(profgen, dice):
    said = profgen.succeeds("record", "-b", "--freq=50", *Product.TEXT, dice).stderr
    seconds = float(re.search(r"with ([\d.]+) s of user", said)[1])
    bursts = int(re.search(r"(\d+) bursts of run-ahead", said)[1])
    assert 50 * seconds < bursts < 1000 * (seconds + 0.01)


def test_all_cpus_are_refused(profgen):
    command = (profgen.build.driver, "record", "-b", "--all-cpus", "--duration=1")
    assert "--cgroup" in profgen.command_fails(*command, status=None)


def test_where_ptrace_is_forbidden(profgen, dice):
    record = (sys.executable, "-c", WITHOUT_PTRACE, profgen.build.driver, "record")
    env = {"ASAN_OPTIONS": "detect_leaks=0"}

    assert "SYS_PTRACE" in profgen.command_fails(*record, "-b", "touch", "ran", env=env)
    result = profgen.command(*record, *Product.TEXT, dice, env=env)
    assert result.status == 0 and "estimated from time" in result.warnings
    assert parse(Product.OUTPUT.read_text())["main"].total

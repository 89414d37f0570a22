# SPDX-License-Identifier: GPL-2.0-only
"""The counts file: its specification, a file of each version, and damage of every kind."""

import random
import struct
from pathlib import Path

import pytest

from support.commands import CHECKOUT
from support.counts_file import (
    BRANCH_PERIODS,
    BRANCHES,
    COMMANDS,
    CONTEXT_PERIODS,
    CONTEXTS,
    EVENT,
    FRAMES,
    INTERRUPTIONS,
    LOSSES,
    NAMES,
    OBJECTS,
    PATHS,
    SAMPLES,
    SHARES,
    UNWINDING,
    Tables,
    encode,
    inflated,
    number,
    place,
    read,
    seal,
)
from support.product import FAILURE
from support.views import folded

# Users keep such files. Never replace one: add another for a new version.
VERSION_1 = CHECKOUT / "tests/data/version1.counts"
VERSION_2 = CHECKOUT / "tests/data/version2.counts"
VERSION_3 = CHECKOUT / "tests/data/version3.counts"
LINK = "gcc -g -nostdlib -static -Wl,-z,separate-code,--build-id=0x0123456789abcdef version1.s"
START, STEP = place(2, 0x1000), place(2, 0x1008)
JIT = place(1, 0x5010)


@pytest.fixture
def program(make):
    return make(LINK)


def merge(profgen, data: bytes, *options):
    Path("odd name.counts").write_bytes(data)
    return profgen.run("merge", "odd name.counts", *options or ("-o", "out.counts"))


def refusal(profgen, data: bytes) -> str:
    """The file comes after a good one."""
    Path("bad.counts").write_bytes(data)
    command = (profgen.build.driver, "merge", VERSION_1, "bad.counts", "--format=counts")
    errors = profgen.command_fails(*command, "-o", profgen.OUTPUT)
    assert "error: bad.counts: " in errors
    return errors


def changed(tag: int, column: int, value) -> Tables:
    """The tables of VERSION_1, with one value replaced in the last row of the first such table."""
    tables = read(VERSION_1)
    next(rows for found, rows in tables if found == tag)[-1][column] = value
    return tables


def test_each_file_has_the_version_of_its_name():
    stored = (VERSION_1, VERSION_2, VERSION_3)
    assert [path.read_bytes()[8] for path in stored] == [1, 2, 3]


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_3])
def test_versions_1_and_3_still_give_their_profiles(profgen, program, stored):
    merged = ("merge", stored, "--binary", program)
    assert folded(profgen, *merged, "--perf-event=cycles", "--skid=none") == {
        "app;_start;step": 3,
        "worker;_start;compiled": 2,
    }
    bolt = profgen.succeeds(*merged, "--perf-event=cycles", "--format=bolt", "-o", "-")
    assert bolt.stdout.decode() == (
        "B 401001 401008 3 0\nB 401006 401000 3 0\nB 40100a 40100d 3 2\n"
        "F 401000 401001 3\nf 401008 40100a 3\n"
    )


@pytest.mark.quick
def test_version_1_is_as_specified():
    objects = [
        [3, 0, 0x7E, 0, 0, b"", 1, [b"/tmp/perf-4194001.map"]],
        [1, 0, 0, 0, 8, bytes.fromhex("0123456789abcdef"), 1, [b"/opt/app"]],
    ]
    newest = [[0, STEP + 5, -3, mispredicted] for mispredicted in (0, 1)]
    cycles = [
        [JIT, 1, 0, 1, 1, 2, 50, 1],
        [STEP + 6, 0, 5, 1, 0, 1, 101, 0],
        [STEP + 6, 0, 6, 1, 0, 2, 100, 0],
    ]
    assert read(VERSION_1) == [
        (OBJECTS, objects),
        (NAMES, [[JIT, 0x10, b"compiled"]]),
        (FRAMES, [[0, START + 6, 1]]),
        (PATHS, [*newest, [1, -2, -7, 0], [2, -2, -7, 0], [3, -1, 6, 0], [4, -1, 6, 0]]),
        (COMMANDS, [[b"app"], [b"worker"]]),
        (EVENT, [[b"cycles", 0, 1, 0, 3, 5, 2, 0, 0, 0, 0, 0]]),
        (SHARES, [[1, 2, 0], [2, 3, 3]]),
        (SAMPLES, cycles),
        (BRANCHES, [[START, 6, 1, 3, 0], [STEP, -7, 2, 3, 0], [STEP + 5, -3, 2**32 - 1, 3, 2]]),
        (EVENT, [[b"page-faults", 0, 1, 0, 2, 1, 0, 0, 0, 0, 0, 0]]),
        (SHARES, [[2, 1, 0]]),
        (SAMPLES, [[START, 1, 0, 0, 0, 1, 1, 0]]),
    ]


@pytest.mark.quick
def test_version_2_still_gives_its_profiles(profgen, program):
    """Six stacks of period 10, and two of period 30 with a misprediction and an interrupt."""
    merged = ("merge", VERSION_2, "--binary", program, "-o", "-")
    bolt = profgen.succeeds(*merged, "--format=bolt").stdout.decode()
    assert bolt == "B 401001 401008 7 4\nB 401006 401000 7 0\nF 401000 401001 7\n"
    contexts = profgen.succeeds(*merged, "--skip-symbolization", "--use-offset=0").stdout.decode()
    assert contexts == (
        "[]\n  0\n  1\n  1->40100a:4\n"
        "[_start]\n  1\n  401000-401001:7\n  2\n  401001->401008:7\n  401006->401000:7\n"
    )
    assert profgen.succeeds(*merged, "--format=folded").stdout == b"app;_start;step 120\n"


def test_version_2_is_as_specified():
    start, step, target = (place(1, offset) for offset in (0x1000, 0x1008, 0x100A))
    unknown = 2**32 - 1
    contexts = [[0, 0, target, unknown, 2], [0, start + 1, 7, 1, 8], [0, start + 6, -6, unknown, 8]]
    assert read(VERSION_2) == [
        (OBJECTS, [[1, 0, 0, 0, 8, bytes.fromhex("0123456789abcdef"), 1, [b"/opt/app"]]]),
        (FRAMES, [[0, start + 6, 1]]),
        (COMMANDS, [[b"app"]]),
        (EVENT, [[b"cycles:u", 0, 1, 0, 3, 8, 0, 0, 0, 0, 0, 0]]),
        (SHARES, [[1, 8, 8]]),
        (SAMPLES, [[step + 4, 1, 0, 1, 0, 8, 15, 0]]),
        (BRANCHES, [[start, 6, 1, 8, 0], [step, -7, unknown, 8, 2]]),
        (UNWINDING, [[1, 8, 0]]),
        (CONTEXTS, contexts),
        (INTERRUPTIONS, [[target, -target, unknown, 2, 0, 1]]),
        (BRANCH_PERIODS, [[120, 0], [120, 60], [60, 0]]),
        (CONTEXT_PERIODS, [[60], [120], [120]]),
    ]


def test_version_3_is_as_specified():
    """The samples of version 1, from a recording that had four more."""
    tables = read(VERSION_1)
    assert read(VERSION_3) == [*tables[:5], (LOSSES, [[10, 3, 1, 2, 7, 1]]), *tables[5:]]


@pytest.mark.quick
def test_version_3_still_gives_its_losses(profgen, program):
    said = profgen.succeeds("merge", VERSION_3, "--binary", program).stderr
    assert "  3 more records were lost" in said and "lost 3 records (15%)" in said
    assert "throttled the sampling 2 times, which cost about 7 samples" in said


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ([[10, 3, 2, 2, 7, 1]], "out of range"),
        ([[10, 3, 1, 0, 7, 1]], "out of range"),
        ([[10, 3, 1, 2, 7, 1]] * 2, "out of range"),
    ],
)
def test_wrong_losses_are_refused(profgen, rows, fault):
    tables = [(tag, rows if tag == LOSSES else kept) for tag, kept in read(VERSION_3)]
    assert fault in refusal(profgen, seal(encode(tables)))


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_2, VERSION_3])
def test_each_version_is_written_back_unchanged(profgen, stored):
    profgen.succeeds("merge", stored, "-o", "copy.counts")
    assert inflated(Path("copy.counts")) == inflated(stored) == encode(read(stored))
    assert read(Path("copy.counts")) == read(stored)
    assert Path("copy.counts").read_bytes()[8] == 3


def test_periods_that_do_not_match_their_rows_are_refused(profgen):
    *others, (_, branches), (_, contexts) = read(VERSION_2)
    for of_branches, of_contexts, fault in (
        (branches[1:], contexts, "do not match"),
        (branches * 2, contexts, "do not match"),
        ([], contexts, "do not match"),
        (branches, [], "do not match"),
        ([[1, 2]] * 3, contexts, "out of range"),
    ):
        periods = [(BRANCH_PERIODS, of_branches), (CONTEXT_PERIODS, of_contexts)]
        tables = [*others, *(table for table in periods if table[1])]
        assert fault in refusal(profgen, seal(encode(tables), version=2))


def test_a_file_cut_anywhere_is_refused(profgen):
    whole = VERSION_1.read_bytes()
    for size in range(len(whole)):
        assert f"cut short, after {size} bytes" in refusal(profgen, whole[:size])


def test_a_flipped_bit_anywhere_is_refused(profgen):
    for index in range(VERSION_1.stat().st_size):
        data = bytearray(VERSION_1.read_bytes())
        data[index] ^= 1 << index % 8
        errors = refusal(profgen, data)
        assert index < 24 or "checksum is wrong" in errors


def test_a_newer_file_is_refused(profgen):
    whole = VERSION_1.read_bytes()
    assert "has version 4" in refusal(profgen, whole[:8] + struct.pack("<I", 4) + whole[12:])
    unknown = inflated(VERSION_1) + number(99) + b"\1\1\1\0"
    assert "number 99; use a newer" in refusal(profgen, seal(unknown))


def test_other_files_are_named_for_what_they_are(profgen, visits):
    assert "this is a recording" in refusal(profgen, Path("perf.data").read_bytes())
    assert "not a counts file" in refusal(profgen, b"a.counts\nb.counts\n")
    assert "cat cannot join" in refusal(profgen, VERSION_1.read_bytes() * 2)


@pytest.mark.parametrize(
    ("tag", "column", "value", "fault"),
    [
        (OBJECTS, 0, 0, "a kind is 0"),
        (OBJECTS, 0, 6, "out of range"),
        (OBJECTS, 5, bytes(8), "a build ID is cut or zero"),
        (OBJECTS, 6, 0, "no path"),
        (NAMES, 0, place(3, 0), "in no object"),
        (NAMES, 1, 2**41, "out of range"),
        (FRAMES, 0, 9, "unknown"),
        (FRAMES, 1, 1, "in no object"),
        (PATHS, 0, 9, "unknown"),
        (COMMANDS, 0, b"a", "out of order"),
        (EVENT, 4, 32, "out of range"),
        (EVENT, 4, 0, "a path is out of place"),
        (EVENT, 5, 99, "do not add up"),
        (EVENT, 2, 2**64, "out of range"),
        (SHARES, 0, 3, "out of range"),
        (SAMPLES, 2, 9, "unknown"),
        (SAMPLES, 3, 9, "unknown"),
        (SAMPLES, 4, 2, "out of range"),
        (SAMPLES, 5, 0, "a count is 0"),
        (SAMPLES, 6, 2**63, "out of range"),
        (BRANCHES, 0, place(9, 0), "in no object"),
        (BRANCHES, 4, 99, "out of range"),
    ],
)
def test_a_wrong_value_under_a_right_checksum_is_refused(profgen, tag, column, value, fault):
    assert fault in refusal(profgen, seal(encode(changed(tag, column, value))))


def test_repeated_and_misplaced_tables_and_rows_are_refused(profgen):
    tables = read(VERSION_1)
    for index, (tag, rows) in enumerate(tables):
        for wrong in ([(tag, [*rows, rows[-1]])], [(tag, rows)] * 2):
            damaged = [*tables[:index], *wrong, *tables[index + 1 :]]
            assert "corrupt" in refusal(profgen, seal(encode(damaged)))


def test_sizes_that_a_file_only_claims_cost_nothing(profgen):
    endless = number(FRAMES) + number(2**32 - 2) + b"\3\0\0\0"
    assert "a number is missing" in refusal(profgen, seal(endless))


def test_tables_that_compress_too_well_are_still_readable(profgen):
    tables = changed(NAMES, 2, b"x" * 2**20)
    assert merge(profgen, seal(encode(tables))).status == 0
    profgen.succeeds("merge", "out.counts", "-o", "again.counts")
    assert read(Path("again.counts")) == tables


def test_random_values_under_a_right_checksum_never_crash(profgen, program):
    chance, accepted = random.Random(1), 0
    requests = ["--format=pprof", "--format=bolt", "--format=text --ignore-stack-samples"]
    for _ in range(300):
        tables = read(VERSION_1)
        row = chance.choice(chance.choice(tables)[1])
        column = chance.randrange(len(row))
        if not isinstance(row[column], int):
            continue
        row[column] ^= 1 << chance.choice([0, 1, 2, 3, 12, 31, 39, 40, 41, 62])
        options = ("--binary", program, "--perf-event=cycles", "-o", "out")
        result = merge(profgen, seal(encode(tables)), *options, *chance.choice(requests).split())
        assert result.status == 0 or (result.status == FAILURE and result.errors), result.stderr
        accepted += result.status == 0
    assert accepted > 50

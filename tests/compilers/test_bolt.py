# SPDX-License-Identifier: GPL-2.0-only
"""BOLT makes the same of our file as of the recording, and the program that it writes runs."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from support.bolt import BOLT, RELOCATIONS, counts, follow_advice, tools  # noqa: F401
from support.commands import run
from support.product import USAGE
from support.programs import CLANG, GXX, MIX, SHAPES
from support.recording import UNMAPPED, Recording, record, simulate


def assert_rewritten_runs(binary, *runner: str) -> None:
    options = ("-data", "out.prof.fdata", "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort")
    done = run("llvm-bolt", binary, "-o", "rewritten", *options)
    assert re.search(r"[1-9]\d* out of \d+ functions .* have non-empty execution", done.stdout)
    assert "stale" not in done.stdout + done.stderr
    assert run(*runner, "./rewritten").stdout == run(*runner, binary).stdout != ""


@pytest.mark.parametrize(
    ("build_command", "arch"),
    [
        (f"{CLANG} -g0 {MIX}", "x86_64"),
        (f"{CLANG} -fuse-ld=lld {MIX}", "x86_64"),
        (f"{GXX} -no-pie -fno-reorder-blocks-and-partition {SHAPES}", "x86_64"),
        (f"{CLANG} --target=aarch64-linux-gnu {MIX}", "aarch64"),
    ],
)
def test_branch_stacks(profgen, make, build_command, arch):
    binary = make(f"{build_command} {RELOCATIONS}")
    simulate("perf.data", f"--arch {arch} --taken 31", binary)
    follow_advice(profgen, binary, *BOLT)
    run("perf2bolt", binary, "-p", "perf.data", "-o", "peer.fdata")

    ours = counts("out.prof.fdata", 2)
    assert ours == counts("peer.fdata", 2)
    assert {column for _, column in ours} == {0, 1}  # mispredictions too
    assert_rewritten_runs(binary, f"qemu-{arch}")


def test_plain_samples(profgen, make):
    binary = make(f"{CLANG} {RELOCATIONS} {MIX}")
    simulate("perf.data", "--instructions 53 --no-lbr", binary)
    follow_advice(profgen, binary, *BOLT)
    run("perf2bolt", binary, "-ba", "-p", "perf.data", "-o", "peer.fdata")

    assert counts("out.prof.fdata", 1) == counts("peer.fdata", 1) != Counter()
    assert Path("out.prof.fdata").read_text().startswith("no_lbr instructions:u")
    assert_rewritten_runs(binary)


def test_clock_samples_are_moved_back_unless_told_not_to(profgen, make):
    binary = make(f"{CLANG} {RELOCATIONS} chase.c")
    record(binary)
    run("perf2bolt", binary, "-ba", "-p", "perf.data", "-o", "peer.fdata")
    peer = counts("peer.fdata", 1)

    follow_advice(profgen, binary, *BOLT, "--skid=none")
    assert counts("out.prof.fdata", 1) == peer
    follow_advice(profgen, binary, *BOLT)
    assert counts("out.prof.fdata", 1) != peer


def test_the_lines(profgen, leaves):
    recording = Recording("odd name\n:upp", chain=True)
    thread = recording.start(leaves)
    leave, enter = thread.program.visit("alpha")
    thread.sample(enter[1], [leave, enter], times=3, missed=[enter])
    thread.sample(enter[1], [enter[::-1], leave[::-1]])
    thread.sample(UNMAPPED, [(UNMAPPED, UNMAPPED + 9)])
    recording.write()
    first, last = leaves.functions["alpha"][0], leaves.functions["alpha"][-1]

    done = profgen.succeeds("--format=bolt")
    assert done.stdout.decode().splitlines() == [
        f"B {first:x} X:0 1 0",
        f"B {last:x} X:0 3 0",
        f"B X:0 {first:x} 3 3",
        f"B X:0 {last:x} 1 0",
        f"f {first:x} {last:x} 3",
    ]
    assert "5 samples seen, 4 used" in done.stderr and "1 ranges dropped" in done.stderr
    done = profgen.succeeds("--format=bolt", "--leading-ip-only")
    assert done.stdout.decode() == f"E odd_name_:upp\nS {first:x} 4\n"


def test_the_command_quotes_its_files(profgen, leaves, visits):
    shutil.copy(leaves, "it's $an app")
    follow_advice(profgen, "it's $an app", "--format=bolt", "--output=-a b;*")

    assert " alpha 0 0 3\n" in Path("-a b;*.fdata").read_text()


def test_a_folder_has_a_command_for_each_file(profgen, visits):
    account = profgen.succeeds("--format=bolt", "--output-dir=out").stderr

    assert "--pa -p out/leaves.preagg -o out/leaves.preagg.fdata" in account


def test_a_stripped_binary_draws_a_warning(profgen, leaves, visits):
    run("strip", leaves, "-o", "bare")

    assert "is stripped" in profgen.succeeds("--binary=bare", *BOLT).warnings


def test_refusals(profgen, leaves):
    def error(*options, **details) -> str:
        return profgen.command_fails(profgen.build.driver, *BOLT, *options, **details)

    recording = Recording()
    thread = recording.start(leaves)
    thread.sample(thread.program.address("alpha"))
    recording.write()
    assert "would be empty" in error()
    assert "no meaning for the bolt format" in error("--sample-period=9", status=USAGE)

    any_call = 1 << 4
    recording = Recording(branch_type=perfdata.BRANCH_USER | any_call)
    recording.start(leaves).visit("alpha")
    recording.write()
    assert "filtered by branch type" in error()

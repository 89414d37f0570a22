# SPDX-License-Identifier: GPL-2.0-only
"""Arm's SPE: samples of single branches, ready-made and as packets for perf's own decoder."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import perfdata
from support.bolt import BOLT, RELOCATIONS, follow_advice, tools  # noqa: F401
from support.commands import CHECKOUT, run
from support.profiles import heads, parse
from support.programs import CLANG, GCC, GXX, MIX, PROBES, SHAPES
from support.recording import TAKEN, Recording, simulate

ARM_CLANG = f"{CLANG} --target=aarch64-linux-gnu -fuse-ld=lld"
MISSES = ("--leading-ip-only", "--skip-symbolization", "--use-offset=0")


def score(kind: str, binary) -> float:
    command = (sys.executable, CHECKOUT / "tests/tools/score", kind, binary)
    return float(run(*command, "perf.data.truth", "out.prof").stdout)


@pytest.mark.parametrize("previous", ["", "--previous-targets"])
@pytest.mark.parametrize(
    ("command", "arch"),
    [(f"{ARM_CLANG} {MIX}", "aarch64"), (f"{GCC} {MIX}", "x86_64"), (f"{GXX} {SHAPES}", "x86_64")],
)
def test_single_branches_give_the_lines(profgen, make, command, arch, previous):
    binary = make(command)
    simulate("perf.data", f"--arch {arch} --spe 13 {previous}", binary)
    profgen.text(binary)

    assert score("lines", binary) > 0.97


@pytest.mark.quick
def test_entries_and_indirect_targets(profgen, make):
    binary = make(f"{CLANG} flow.c")
    simulate("perf.data", "--spe 17", binary)
    text = profgen.text(binary)
    turns = 20000 / 17 * 100

    assert heads(text)["dispatch"] == pytest.approx(turns, rel=0.1)
    (targets,) = parse(text)["dispatch"].calls.values()
    assert targets == pytest.approx({"often": 0.75 * turns, "seldom": 0.25 * turns}, rel=0.15)


def test_one_pass_gives_the_misses_too(profgen, make):
    binary = make(f"{ARM_CLANG} {MIX}")
    simulate("perf.data", "--arch aarch64 --spe 3", binary)
    said = profgen.succeeds("-o", "runs.prof", "--next", *MISSES, "-o", "out.prof").stderr

    assert score("misses", binary) > 0.95
    assert "the branch was predicted" in said


@pytest.mark.parametrize("options", [(), MISSES])
def test_saved_counts_give_the_same_profile(profgen, make, options):
    binary = make(f"{ARM_CLANG} {MIX}")
    simulate("perf.data", "--arch aarch64 --spe 13 --previous-targets", binary)
    profgen.succeeds("-o", "spe.counts")
    profgen.succeeds(
        "merge", "spe.counts", "--binary", binary, *options, "--format=text", "-o", "m"
    )

    assert Path("m").read_text() == profgen.text(binary, *options)


def test_probes_and_bolt_take_them(profgen, make):
    binary = make(f"{CLANG} {PROBES} {RELOCATIONS} {MIX}")
    simulate("perf.data", "--spe 13", binary)

    assert re.search(r"^interpret:[1-9]", profgen.text(binary), re.MULTILINE)
    assert "mismatching disassembled function contents: 0 " in follow_advice(profgen, binary, *BOLT)
    assert re.search(r"^F ", Path("out.prof").read_text(), re.MULTILINE)


def test_perfs_own_decoder(profgen, make):
    """An older perf makes no `branch` of them, but `instructions` and `branch-miss`."""
    binary = make(f"{ARM_CLANG} {MIX}")
    simulate("perf.data", "--arch aarch64 --spe 5 --packets", binary)

    profgen.text(binary)
    assert score("lines", binary) > 0.97
    profgen.text(binary, *MISSES)
    assert score("misses", binary) > 0.9


def test_perfs_stacks_are_those_of_the_simulator(profgen, make):
    # A copy, to share no recording: another test's environment shifts where the samples fall.
    binary = Path(shutil.copy(make(f"{ARM_CLANG} {MIX}"), "app")).absolute()
    simulate("perf.data", "--arch aarch64 --spe 13", binary)
    wanted = profgen.text(binary), profgen.text(binary, *MISSES)
    simulate("perf.data", "--arch aarch64 --spe 13 --packets", binary)

    if "branch:" not in run("perf", "script", "--itrace=b", "-F", "event").stdout:
        assert "--itrace=i1i" in profgen.succeeds("--itrace=b", *profgen.TEXT).warnings
        return
    simulate("perf.data", "--arch aarch64 --spe 13 --packets --previous-targets", binary)
    for itrace in ("--itrace=b", "--itrace=bl1", "--itrace=bl2"):
        assert (profgen.text(binary, itrace), profgen.text(binary, itrace, *MISSES)) == wanted
    assert profgen.text(binary, "--itrace=i1il2") == wanted[0]


def test_a_filter_on_taken_branches_draws_a_warning(profgen, make):
    binary = make(f"{CLANG} flow.c")
    recording = Recording("branch", branch_type=perfdata.BRANCH_HW_INDEX, counter=(0, 0))
    thread = recording.start(binary)
    branch = next(insn for insn in binary.body("main") if insn.is_conditional)
    source, target = (thread.program.bias + at for at in (branch.address, branch.target))
    thread.sample(source, [(source, target)], times=2000)
    thread.sample(source + 1, [(source + 1, target)], times=7)
    thread.sample(source, times=5)
    recording.write()
    result = profgen.succeeds("--binary", binary, *profgen.TEXT)

    assert "no sampled branch" in result.warnings
    assert "2012 samples seen, 2000 used" in result.stderr


@pytest.mark.parametrize("itrace", ["i1i", "b"])
def test_a_view_weighs_each_sample_by_the_recorded_interval(profgen, make, itrace):
    simulate("perf.data", "--spe 31 --packets", make(f"{CLANG} {MIX}"))

    def total(*options: str) -> int:
        rows = profgen.succeeds(
            "--format=folded", f"--itrace={itrace}", *options
        ).stdout.splitlines()
        return sum(int(row.split()[-1]) for row in rows)

    assert total() == 31 * total("--weight=samples") > 0


@pytest.mark.parametrize("format_", ["text", "bolt", "symbol-order", "branches"])
@pytest.mark.parametrize(("event", "counter"), [(TAKEN, None), ("cycles:u", (0, 0))])
def test_other_stacks_of_one_entry_are_refused(profgen, make, format_, event, counter):
    binary = make(f"{CLANG} flow.c")
    branch = next(insn for insn in binary.body("main") if insn.is_conditional)

    def write(with_stacks: bool) -> None:
        recording = Recording(event, lbr=with_stacks, counter=counter)
        thread = recording.start(binary)
        source, target = (thread.program.bias + at for at in (branch.address, branch.target))
        thread.sample(target, [(source, target)], times=200)
        recording.write()

    write(with_stacks=True)
    said = profgen.command_fails(profgen.build.driver, f"--format={format_}", "-o", profgen.OUTPUT)
    assert "only one entry" in said and "without -b" in said
    write(with_stacks=False)
    assert parse(profgen.text(binary))["main"].total > 0


def test_the_misses_of_recordings_with_two_intervals_weigh_their_own(profgen, make):
    binary = make(f"{CLANG} flow.c")
    first, second = [insn for insn in binary.body("main") if insn.is_conditional][:2]
    for branch, interval, times in ((first, 1000, 90), (second, 9000, 10)):
        recording = Recording("branch", branch_type=perfdata.BRANCH_HW_INDEX, counter=(0, 0))
        thread = recording.start(binary)
        edge = tuple(thread.program.bias + at for at in (branch.address, branch.target))
        thread.sample(edge[0], [edge], missed=[edge], period=interval, times=times)
        recording.write()
        profgen.succeeds("-o", f"{interval}.counts")
    profgen.succeeds("merge", "1000.counts", "9000.counts", *MISSES, "-o", "misses")

    assert re.findall(r"-\w+:(\d+)", Path("misses").read_text()) == ["50", "50"]

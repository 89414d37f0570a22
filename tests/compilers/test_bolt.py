# SPDX-License-Identifier: GPL-2.0-only
"""BOLT makes the same of our file as of the recording, and the program that it writes runs."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from support.bolt import BOLT, RELOCATIONS, counts, follow_advice, tools  # noqa: F401
from support.commands import run
from support.product import USAGE
from support.programs import CLANG, GXX, LIBRARY, MIX, SHAPES
from support.recording import MISSED, TAKEN, UNMAPPED, Recording, record, simulate

PROGRAMS = [
    (f"{CLANG} -g0 {MIX}", "x86_64"),
    (f"{CLANG} -fuse-ld=lld {MIX}", "x86_64"),
    (f"{GXX} -no-pie -fno-reorder-blocks-and-partition {SHAPES}", "x86_64"),
    (f"{CLANG} --target=aarch64-linux-gnu {MIX}", "aarch64"),
]
PLAIN = "--instructions 53 --no-lbr"
RAW_EVENT = (4, 0)  # so that only the name tells
ALL_TRACES_FIT = "traces mismatching disassembled function contents: 0 (0.0%)"


def rewrite(binary, output: str, *options: str) -> str:
    """Returns what llvm-bolt said, which must be that it applied the whole profile."""
    options += ("-data", "out.prof.fdata", "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort")
    done = run("llvm-bolt", binary, "-o", output, *options)
    assert re.search(r"[1-9]\d* out of \d+ functions .* have non-empty execution", done.stdout)
    assert "stale" not in done.stdout + done.stderr
    return done.stdout


def assert_rewritten_runs(binary, *runner: str) -> str:
    said = rewrite(binary, "rewritten")
    assert run(*runner, "./rewritten").stdout == run(*runner, binary).stdout != ""
    return said


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize(("build_command", "arch"), PROGRAMS)
def test_branch_stacks(profgen, make, build_command, arch, version):
    binary = make(f"{build_command} {RELOCATIONS}")
    simulate("perf.data", f"--arch {arch} --taken 31", binary)
    follow_advice(profgen, binary, *BOLT, f"--bolt-version={version}")
    run("perf2bolt", binary, "-p", "perf.data", "-o", "peer.fdata")

    assert ("\nT " in Path("out.prof").read_text()) == (version == 22)
    ours = counts("out.prof.fdata", 2)
    assert ours == counts("peer.fdata", 2)
    assert {column for _, column in ours} == {0, 1}  # mispredictions too
    assert_rewritten_runs(binary, f"qemu-{arch}")


def overlap(ours: Counter, wanted: Counter) -> float:
    return sum(min(ours[key] / ours.total(), wanted[key] / wanted.total()) for key in wanted)


def edges(fdata: str) -> Counter:
    """Those within functions, but for returns, which BOLT does not use."""
    found = Counter()
    for (edge, column), count in counts(fdata, 2).items():
        _, source, _, _, target, _ = edge.split()
        if column == 1 and source == target:
            found[edge] = count
    return found


@pytest.mark.parametrize(("build_command", "arch"), PROGRAMS)
def test_estimated_edges_are_near_those_of_branch_stacks(profgen, make, build_command, arch):
    binary = make(f"{build_command} {RELOCATIONS}")
    simulate("perf.data", f"--arch {arch} --taken 31", binary)
    follow_advice(profgen, binary, *BOLT)
    wanted = edges("out.prof.fdata")
    simulate("perf.data", f"--arch {arch} {PLAIN}", binary)

    assert ALL_TRACES_FIT in follow_advice(profgen, binary, *BOLT)
    assert overlap(edges("out.prof.fdata"), wanted) > 0.9
    assert_rewritten_runs(binary, f"qemu-{arch}")


@pytest.mark.parametrize(("build_command", "arch"), PROGRAMS[::3])
def test_plain_samples_give_the_runs_of_each_instruction(profgen, make, build_command, arch):
    binary = make(f"{build_command} {RELOCATIONS}")
    simulate("perf.data", f"--arch {arch} {PLAIN}", binary)
    said = profgen.succeeds("--binary", binary, *BOLT, "--estimate-edges=0").stderr
    rows = re.findall(r"^S (\w+) (\d+)$", Path("out.prof").read_text(), re.MULTILINE)
    truth = (line.split() for line in Path("perf.data.truth").read_text().splitlines())
    wanted = Counter({int(at, 16): int(runs) for at, runs, _, path in truth if path == str(binary)})

    assert overlap(Counter({int(at, 16): int(runs) for at, runs in rows}), wanted) > 0.95
    assert "estimated sample profile" in said and "19 and earlier do not" in said
    run("perf2bolt", binary, "--pa", "-ba", "-p", "out.prof", "-o", "out.prof.fdata")
    assert "normalizing samples by instruction count" in assert_rewritten_runs(
        binary, f"qemu-{arch}"
    )


@pytest.mark.parametrize("options", [(), ("--estimate-edges=0",)])
def test_a_shared_object(profgen, make, options):
    library = make(f"{CLANG} {LIBRARY} {RELOCATIONS} -Wl,-soname,libt.so mix_table.c", "libt.so")
    binary = make(f"{CLANG} mix.c {library} -Wl,-rpath,{library.path.parent}")
    simulate("perf.data", PLAIN, binary)
    follow_advice(profgen, library, *BOLT, *options)
    rewrite(library, "libt.so")

    with_it = ("env", "LD_LIBRARY_PATH=.")
    assert "\t./libt.so" in run(*with_it, "ldd", binary).stdout.replace("libt.so => ", "")
    assert run(*with_it, binary).stdout == run(binary).stdout != ""


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_an_older_bolt_reads_plain_samples(profgen, make, monkeypatch, linking):
    binary = make(f"{CLANG} {linking} {RELOCATIONS} {MIX}")
    simulate("perf.data", PLAIN, binary)
    follow_advice(profgen, binary, *BOLT)
    wanted = edges("out.prof.fdata")
    monkeypatch.setenv("PATH", f"/usr/lib/llvm-19/bin:{os.environ['PATH']}")
    assert "version 19." in run("perf2bolt", "--version").stdout

    assert ALL_TRACES_FIT in follow_advice(profgen, binary, *BOLT)
    assert overlap(edges("out.prof.fdata"), wanted) > 0.95
    assert_rewritten_runs(binary)


@pytest.mark.quick
def test_a_rewritten_binary_needs_bolts_table(profgen, make):
    binary = make(f"{CLANG} -fbasic-block-address-map {RELOCATIONS} {MIX}")
    simulate("perf.data", PLAIN, binary)
    follow_advice(profgen, binary, *BOLT)
    rewrite(binary, "without")
    rewrite(binary, "with", "-enable-bat", "-update-debug-sections")

    simulate("perf.data", PLAIN, Path("without").absolute())
    causes = {"bolt": "-enable-bat", "propeller": "no longer fits", "text": "-update-debug"}
    for format_, words in causes.items():
        command = (profgen.build.driver, f"--format={format_}", "-o", profgen.OUTPUT)
        assert re.search(f"BOLT rewrote .*{words}", profgen.command_fails(*command))
    simulate("perf.data", PLAIN, Path("with").absolute())
    assert "interpret:" in profgen.text("with")
    follow_advice(profgen, "with", *BOLT)
    assert_rewritten_runs(binary)


ENDS_A_BLOCK_IN_A_CALL = """
#include <stdio.h>
volatile int sum;
__attribute__((noinline)) void add(int i) { sum += i; }
int main(void)
{
    for (int i = 0; i < 20000; i++) {
        if (i % 5)
            add(i);
        sum ^= 3;
    }
    printf("%d\\n", sum);
}
"""


def test_the_deployed_binary_gives_the_next_rounds_profile(profgen, make, monkeypatch):
    Path("calls.c").write_text(ENDS_A_BLOCK_IN_A_CALL)
    command = f"{CLANG} -O1 -no-pie {RELOCATIONS} {Path('calls.c').absolute()}"
    binary = make(command)
    simulate("perf.data", "--taken 31", binary)
    follow_advice(profgen, binary, *BOLT)
    rewrite(binary, "deployed", "-enable-bat", "-split-functions")
    # In a rewritten binary, perf2bolt skips two entries of each stack of 32.
    simulate("perf.data", "--taken 31 --depth 16", Path("deployed").absolute())
    follow_advice(profgen, "deployed", *BOLT)
    run("perf2bolt", "deployed", "-p", "perf.data", "-o", "peer.fdata")

    for fdata in map(Path, ("out.prof.fdata", "peer.fdata")):
        assert fdata.read_text().startswith("boltedcollection\n")
    assert counts("out.prof.fdata", 2) == counts("peer.fdata", 2)
    assert_rewritten_runs(binary)
    follow_advice(profgen, "deployed", *BOLT, "--bolt-version=19")
    assert edges("out.prof.fdata") < edges("peer.fdata")

    follow_advice(profgen, "deployed", *BOLT)
    run("perf2bolt", "deployed", "--pa", "-p", "out.prof", "--profile-format=yaml", "-o", "a.yaml")
    later = make(f"{command} -fstack-protector-all", "later")
    said = run("llvm-bolt", later, "-data", "a.yaml", "-infer-stale-profile", "-o", "later.bolt")
    assert re.search(r"inferred profile for [1-9]", said.stdout)

    monkeypatch.setenv("PATH", f"/usr/lib/llvm-19/bin:{os.environ['PATH']}")
    rewrite(binary, "deployed", "-enable-bat")
    simulate("perf.data", "--taken 31", Path("deployed").absolute())
    follow_advice(profgen, "deployed", *BOLT, "--bolt-version=19")
    assert_rewritten_runs(binary)


def test_a_timer_tells_the_hot_functions(profgen, make):
    binary = make(f"{CLANG} {RELOCATIONS} chase.c")
    record(binary)
    assert ALL_TRACES_FIT in follow_advice(profgen, binary, *BOLT)

    rewrite(binary, "rewritten", "-split-functions", "-split-all-cold", "-hot-text")
    listing = run("nm", "--defined-only", "rewritten").stdout
    symbols = dict(line.split()[::-2] for line in listing.splitlines())
    assert symbols["__hot_start"] <= symbols["chase"] < symbols["__hot_end"]
    assert not symbols["__hot_start"] <= symbols["_start"] < symbols["__hot_end"]
    assert run("./rewritten").stdout


def test_the_samples_themselves_are_those_of_perf2bolt(profgen, make):
    binary = make(f"{CLANG} {RELOCATIONS} {MIX}")
    simulate("perf.data", PLAIN, binary)
    follow_advice(profgen, binary, *BOLT, "--leading-ip-only")
    run("perf2bolt", binary, "-ba", "-p", "perf.data", "-o", "peer.fdata")

    assert counts("out.prof.fdata", 1) == counts("peer.fdata", 1) != Counter()
    assert Path("out.prof.fdata").read_text().startswith("no_lbr instructions:u")
    assert_rewritten_runs(binary)


def test_clock_samples_are_moved_back_unless_told_not_to(profgen, make):
    binary = make(f"{CLANG} {RELOCATIONS} chase.c")
    record(binary)
    run("perf2bolt", binary, "-ba", "-p", "perf.data", "-o", "peer.fdata")
    peer = counts("peer.fdata", 1)

    follow_advice(profgen, binary, *BOLT, "--leading-ip-only", "--skid=none")
    assert counts("out.prof.fdata", 1) == peer
    follow_advice(profgen, binary, *BOLT, "--leading-ip-only")
    assert counts("out.prof.fdata", 1) != peer


@pytest.mark.parametrize(
    ("event", "is_estimated"),
    [
        *((name, True) for name in ("cycles", "cpu-clock", "inst_retired.any", "ex_ret_instr")),
        *((name, False) for name in ("page-faults", "cache-misses", "inst_retired.nop")),
        (MISSED, False),
        (TAKEN, False),
    ],
)
def test_only_events_that_measure_execution_are_estimated(profgen, leaves, event, is_estimated):
    recording = Recording(event, lbr=False, counter=RAW_EVENT)
    thread = recording.start(leaves)
    thread.sample(thread.program.address("alpha"), times=5)
    recording.write()

    text = profgen.succeeds("--format=bolt", "--skid=none").stdout.decode()
    if is_estimated:
        first, last = leaves.functions["alpha"][0], leaves.functions["alpha"][-1]
        assert re.fullmatch(rf"B X:0 {first:x} (\d+) 0\nF {first:x} {last:x} \1\n", text)
    else:
        assert text == f"E {event}\nS {leaves.functions['alpha'][0]:x} 5\n"


def test_stripped_code_keeps_its_samples(profgen, leaves):
    recording = Recording("cpu-clock", lbr=False)
    thread = recording.start(leaves)
    thread.sample(thread.program.address("alpha"), times=5)
    recording.write()
    run("strip", leaves, "-o", "bare")

    text = profgen.succeeds("--binary=bare", "--format=bolt", "--skid=none").stdout.decode()
    assert text == f"E cpu-clock\nS {leaves.functions['alpha'][0]:x} 5\n"


def test_branch_stacks_need_no_estimate(profgen, visits):
    wanted = profgen.succeeds("--format=bolt").stdout

    assert profgen.succeeds("--format=bolt", "--estimate-edges").stdout == wanted


def test_an_indirect_call_keeps_its_unknown_targets(profgen, make):
    binary = make(f"{CLANG} {RELOCATIONS} {MIX}")
    simulate("perf.data", PLAIN, binary)
    follow_advice(profgen, binary, *BOLT)

    lines = Path("out.prof.fdata").read_text()
    assert re.search(r"^1 table_sort \w+ 0 \[unknown\] 0 0 [1-9]", lines, re.MULTILINE)
    assert re.search(r"^0 \[unknown\] 0 1 ascending\S* 0 0 [1-9]", lines, re.MULTILINE)
    assert re.search(r"^1 main \w+ 1 interpret 0 0 [1-9]", lines, re.MULTILINE)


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
    assert "give one of them" in error("--estimate-edges", "--leading-ip-only", status=USAGE)
    assert (
        "no meaning for the text format" in profgen.run("--format=text", "--estimate-edges").errors
    )

    any_call = 1 << 4
    recording = Recording(branch_type=perfdata.BRANCH_USER | any_call)
    recording.start(leaves).visit("alpha")
    recording.write()
    assert "filtered by branch type" in error()

# SPDX-License-Identifier: GPL-2.0-only
"""What worked in the last release gives the same status and bytes today.

Where an output was corrected since, CORRECTED or a test of its own states the right output. The
release is built from git history, so `make check-release` runs this and `make check` does not.
"""

import os
import random
import re
import shutil
from itertools import accumulate
from pathlib import Path

import pytest

from support import cache, gcov, scenes
from support.binary import Binary
from support.commands import CHECKOUT, run
from support.product import Build, Product
from support.programs import CLANG, CLANGXX, FRAMES, GCC, MIX, PROBES, SHAPES
from support.recording import MISSED, TAKEN, Recording, simulate
from support.views import CALLS

RELEASE = "5f140ed"

# Name: the compiler's command, the simulator's options, the program's arguments.
RECORDINGS = {
    "stacks": (f"{CLANG} {MIX}", "--taken=101 --miss=53"),
    "c++": (f"{CLANGXX} {SHAPES}", "--taken=101"),
    "gcc": (f"{GCC} {MIX}", "--taken=101"),
    "contexts": (f"{CLANG} {FRAMES} errands.cc -lstdc++", "-g --taken=53", "10"),
    "probes": (f"{CLANG} {FRAMES} {PROBES} errands.cc -lstdc++", "-g --taken=53", "10"),
    "plain": (f"{CLANG} {MIX}", "--instructions=53 --no-lbr"),
    "skidding": (f"{CLANG} {MIX}", "--miss-skid=7 --max-skid=8"),
}
TEXT, EXECUTION = "--format=text -o out", f"--perf-event={TAKEN}"
EDGES = "--format=bolt --estimate-edges -o out"
VIEWS = ["report", "folded", "stacks", "callgrind", "cachegrind", "pprof"]

COMMANDS = [
    ("stacks", f"{EXECUTION} -o out"),
    ("stacks", f"{EXECUTION} -o out.preagg"),
    # The program alone: with newer elfutils, the release cannot read the C library's debug info.
    ("stacks", f"{EXECUTION} --output-dir=out --percent-limit=50"),
    ("stacks", f"{EXECUTION} --skip-symbolization"),
    ("stacks", f"{EXECUTION} {TEXT} --sample-period=1009 --fill-zero-for-all-funcs"),
    ("stacks", f"{EXECUTION} {TEXT} --next --perf-event={MISSED} --leading-ip-only -o out.2"),
    ("c++", f"{TEXT} --update-total-samples --trim-cold-profile"),
    ("c++", "-o out --populate-profile-symbol-list"),
    ("contexts", "-o out"),
    ("contexts", f"{TEXT} --ignore-stack-samples"),
    ("contexts", "--skip-symbolization"),
    ("probes", "-o out"),
    ("probes", f"{TEXT} --csspgo-preinliner=0 --csprof-max-context-depth=2"),
    ("plain", f"{TEXT} --leading-ip-only --skid=3"),
    ("plain", "-o out.preagg --leading-ip-only"),
    ("skidding", f"{TEXT} --leading-ip-only --skid=none"),
    ("skidding", f"{TEXT} --leading-ip-only"),
    *(("calls", f"--format={view} --perf-event=cycles -o out") for view in VIEWS),
    ("calls", ""),
    ("calls", "--children --group-by=line --percent-limit=15 --weight=samples"),
    ("calls", "--format=stacks --top=2 --inline=0 --comms=app"),
    ("calls", "-o callgrind.out.1 --next -o out.pb.gz"),
]
CORRECTED = {
    # An estimate gives less flow to calls of functions without samples. The numbers are those of
    # clang 22's code.
    ("drawn", TEXT): {
        "interpret:602208:7518": "interpret:602215:7518",
        " 8: 1270": " 8: 1268",
        " 14: 1189": " 14: 1190",
        " 18: 1189": " 18: 1190",
        " 65504: 6653": " 65504: 6654",
    },
    ("drawn", EDGES): {
        "B 11bb 11cd 1270 0": "B 11bb 11cd 1268 0",
        "B 11bb 123e 1189 0": "B 11bb 123e 1190 0",
        "B 1249 124d 1189 0": "B 1249 124d 1190 0",
        "F 1180 11ad 6653": "F 1180 11ad 6654",
        "F 11ad 11bb 6653": "F 11ad 11bb 6654",
        "F 11cd 11d7 1270": "F 11cd 11d7 1268",
        "F 123e 1246 1189": "F 123e 1246 1190",
        "F 1246 1249 1189": "F 1246 1249 1190",
    },
    ("drawn", "--format=bolt --estimate-edges=0 -o out"): {
        f"S {address} {then}": f"S {address} {now}"
        for addresses, then, now in (
            ("11ad 11b4 11b8 11bb", 6653, 6654),
            ("11cd 11d0 11d2 11d4 11d6 11d7", 1270, 1268),
            ("123e 1244 1246 1249", 1189, 1190),
        )
        for address in addresses.split()
    },
}
REFUSALS = [
    "--no-such-option",
    "--format=nothing",
    "--format=folded",
    "--format=extbinary --perf-event=cycles",
    "--perf-event=nothing",
    "--top=0",
    "--leading-ip-only --format=report",
    "--pid=1",
    "-i nothing",
    "-o perf.data --perf-event=cycles",
    "-o nowhere/out.svg --perf-event=cycles",
    "-o out.counts --next -o out.counts",
    "--binary=/bin/sh -o out --perf-event=cycles",
    "merge",
    "merge perf.data",
    "record",
]


@pytest.fixture(scope="module")
def released_build() -> Build:
    def build(folder: Path) -> None:
        run("git", "-C", CHECKOUT, "archive", "-o", folder / "source.tar", RELEASE)
        run("tar", "-xf", "source.tar", cwd=folder)
        clean = {"PATH": os.environ["PATH"]}
        run("make", "-s", "-j2", "CFLAGS=-O1", cwd=folder, env=clean, timeout=1200)

    return Build(cache.shared(["release", RELEASE], build) / "build")


@pytest.fixture
def released(released_build, tmp_path_factory) -> Product:
    return Product(released_build, tmp_path_factory.mktemp("reports"))


def write_samples(binary: Binary, addresses: list[int]) -> None:
    recording = Recording("instructions:u", lbr=False)
    thread = recording.start(binary)
    for address in addresses:
        thread.sample(thread.program.bias + address)
    recording.write()


def drawn_samples(binary: Binary) -> list[int]:
    """Drawn from the exact counts of a run, as what a period hits depends on the environment."""
    simulate(Path("perf.data"), RECORDINGS["plain"][1], binary)
    rows = (line.split(" ", 3) for line in Path("perf.data.truth").read_text().splitlines())
    runs = {int(at, 16): int(count) for at, count, _, path in rows if Path(path) == binary.path}
    return random.Random(1).choices(list(runs), list(runs.values()), k=20000)


def write_recording(make, name: str) -> None:
    if name == "calls":
        scenes.calls(make(CALLS))
    elif name == "drawn":
        binary = make(RECORDINGS["plain"][0])
        write_samples(binary, drawn_samples(binary))
    else:
        compiler, options, *arguments = RECORDINGS[name]
        simulate(Path("perf.data"), options, make(compiler), *arguments)


def outcome(product: Product, *words: str) -> dict[str, int | bytes]:
    """The status, standard output and new files of a run, which are then removed."""
    before = set(Path().iterdir())
    result = product.run(*words)
    found: dict[str, int | bytes] = {"status": result.status, "stdout": result.stdout}
    for path in set(Path().iterdir()) - before:
        files = list(path.iterdir()) if path.is_dir() else [path]
        found |= {str(file): file.read_bytes() for file in files}
        (shutil.rmtree if path.is_dir() else os.remove)(path)
    return found


@pytest.mark.parametrize(("recording", "command"), COMMANDS)
def test_a_command_writes_the_same_bytes(profgen, released, make, recording, command):
    write_recording(make, recording)
    then, now = (outcome(product, *command.split()) for product in (released, profgen))
    assert then["status"] == 0
    assert now == then


@pytest.mark.parametrize(("recording", "command"), CORRECTED)
def test_a_corrected_output_differs_only_as_stated(profgen, released, make, recording, command):
    write_recording(make, recording)
    expected = outcome(released, *command.split())
    for then, now in CORRECTED[recording, command].items():
        old, new = f"\n{then}\n".encode(), f"\n{now}\n".encode()
        assert expected["out"].count(old) == 1, then
        expected["out"] = expected["out"].replace(old, new)
    assert outcome(profgen, *command.split()) == expected


def test_the_flame_graph_has_the_same_picture(profgen, released, make):
    """Its script and tables are new, and so is the shade that tells neighbours apart."""
    write_recording(make, "calls")
    command = ("--format=flamegraph", "--perf-event=cycles")
    then, now = (
        re.sub(r' s\d"', '"', re.search(r'<g id="plot".*?</g>', text, re.S)[0])
        for text in (p.succeeds(*command).stdout.decode() for p in (released, profgen))
    )
    assert then.count("<rect") == 12
    assert now == then


def test_a_function_without_samples_no_longer_takes_most_runs(profgen, released, make):
    """`complain` is too long to have hidden those calls, so every run goes straight through."""
    binary = make("gcc unsampled.s")
    body = [instruction.address for instruction in binary.body("check_call")]
    # The first half is the slower, as if many runs left half-way.
    write_samples(binary, body[:30] * 3 + body[30:62])
    then, now = (outcome(product, *EDGES.split())["out"] for product in (released, profgen))
    assert f" {binary.functions['complain'].start:x} 172 0\n" in then.decode()
    # 100 times the mean of 122 samples on 62 instructions.
    entry, half, end = (f"{body[index]:x}" for index in (0, 31, 61))
    assert now.decode() == f"B X:0 {entry} 197 0\nF {entry} {half} 197\nF {half} {end} 197\n"


def for_the_vectoriser(instance: gcov.Instance, fills_gaps: bool) -> gcov.Instance:
    """Counts are scaled up and never 0. A gap of up to 8 lines gets its lesser neighbour's."""
    lines, next_line, before = {}, 0, 0
    for (line, discriminator), (count, targets) in instance.lines.items():
        if fills_gaps and line - next_line <= 8:
            filler = (scaled(min(before, count)), {})
            lines |= {(gap, 0xFFFF): filler for gap in range(next_line, line)}
        lines[line, discriminator] = (scaled(count), {f: scaled(n) for f, n in targets.items()})
        next_line, before = line + 1, count
    inlined = {at: for_the_vectoriser(body, fills_gaps) for at, body in instance.inlined.items()}
    return gcov.Instance(lines, inlined)


def scaled(count: int) -> int:
    return count << 20 or 1 << 10


@pytest.mark.parametrize("version", [11, 12, 13, 15])
def test_an_older_gcc_gets_no_namesakes_and_no_zero(profgen, released, make, version):
    write_recording(make, "gcc")
    command = ("--format=gcc", f"--gcc-version={version}", "-o", "out")
    expected, now = (gcov.read(outcome(p, *command)["out"]) for p in (released, profgen))
    # Two static functions have this name, and each would get the other's counts.
    expected.names.remove("step")
    expected.functions = [function for function in expected.functions if function[0] != "step"]
    if version <= 13:
        expected.functions = [
            (name, scaled(head), for_the_vectoriser(body, fills_gaps=version < 13))
            for name, head, body in expected.functions
        ]
    assert now == expected


def line_counts(instance: gcov.Instance, *path) -> dict[tuple, int]:
    counts = {(*path, at): count for at, (count, _) in instance.lines.items()}
    for site, body in instance.inlined.items():
        counts |= line_counts(body, *path, site)
    return counts


def without_line_counts(instance: gcov.Instance) -> gcov.Instance:
    return gcov.Instance(
        {at: (0, targets) for at, (_, targets) in instance.lines.items()},
        {site: without_line_counts(body) for site, body in instance.inlined.items()},
    )


def test_gcc_16_gets_no_higher_counts_and_thresholds_for_vectorised_loops(profgen, released, make):
    write_recording(make, "gcc")
    command = ("--format=gcc", "--gcc-version=16", "-o", "out")
    profiles = [gcov.read(outcome(p, *command)["out"]) for p in (released, profgen)]
    then, now = (
        {
            line: count
            for name, head, body in profile.functions
            for line, count in line_counts(body, name, head).items()
        }
        for profile in profiles
    )
    before, after = (
        (p.names, p.rest, [(*named, without_line_counts(body)) for *named, body in p.functions])
        for p in profiles
    )
    assert after == before
    # A line's count is now bounded by that of its statement's start.
    assert now.keys() == then.keys() and all(now[line] <= then[line] for line in then)
    assert sum(now.values()) > 0.9 * sum(then.values())
    assert profiles[1].thresholds.keys() == profiles[0].thresholds.keys()
    ranked = sorted(now.values(), reverse=True)
    for share, threshold in profiles[1].thresholds.items():
        wanted = sum(ranked) * share // 10**6
        least = next(
            n for n, total in zip(ranked, accumulate(ranked), strict=True) if total >= wanted
        )
        assert threshold == max(least // 64, 1)


def test_bolt_gets_by_default_the_edges_that_took_an_option(profgen, make):
    write_recording(make, "drawn")
    assert outcome(profgen, "--format=bolt", "-o", "out") == outcome(profgen, *EDGES.split())


@pytest.mark.parametrize("command", REFUSALS)
def test_a_refusal_has_the_same_status(profgen, released, make, command):
    write_recording(make, "calls")
    then, now = (outcome(product, *command.split()) for product in (released, profgen))
    assert then["status"] != 0
    assert now == then


@pytest.mark.parametrize("recording", ["stacks", "contexts", "probes", "plain", "calls"])
def test_its_counts_still_serve_and_it_refuses_ours(profgen, released, make, recording):
    write_recording(make, recording)
    released.succeeds("-o", "then.counts")
    profgen.succeeds("-o", "now.counts")
    command = next(command for name, command in COMMANDS if name == recording).split()
    direct = outcome(profgen, *command)
    assert outcome(profgen, "merge", "then.counts", *command) == direct
    assert outcome(profgen, "merge", "now.counts", *command) == direct
    assert "version 3" in released.run("merge", "now.counts", *command).errors


def test_every_option_and_format_is_still_there(profgen, released):
    then = released.succeeds("--help-all").stdout.decode()
    options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", then, re.MULTILINE))
    formats = re.findall(r"[\w-]+", then.partition("Formats:")[2])
    assert len(options) > 50
    assert len(formats) > 10
    for word in [*options, *(f"--format={name}" for name in formats)]:
        assert not re.search("unknown option|no format", profgen.run(word).errors)


def test_the_entry_points_are_the_same(build, released_build):
    then, now = (
        run("nm", "--dynamic", "--defined-only", "--just-symbols", b.plugin).stdout.split()
        for b in (released_build, build)
    )
    assert "filter_event" in then
    assert [name for name in now if not name.startswith("__")] == then


def test_every_installed_path_is_still_installed(build, released_build, tmp_path):
    def installed(source: Path, built: Build, root: Path) -> set[str]:
        folder = os.path.relpath(built.folder, source)
        install = ("install", "-o", "all", f"O={folder}", f"DESTDIR={root}", "prefix=/usr")
        run("make", "-s", "-C", source, *install, env={"PATH": os.environ["PATH"]})
        # No program reads the manual, whose pages were merged.
        return {str(path.relative_to(root)) for path in root.rglob("*") if path.suffix != ".md"}

    then = installed(released_build.folder.parent, released_build, tmp_path / "then")
    assert "usr/bin/perf-profgen" in then
    assert then - installed(CHECKOUT, build, tmp_path / "now") == set()

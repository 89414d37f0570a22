# SPDX-License-Identifier: GPL-2.0-only
"""What worked in the last release gives the same status and bytes today.

The release is built from git history. $RELEASE names another commit to compare with.
"""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import cache, scenes
from support.commands import CHECKOUT, run
from support.product import Build, Product
from support.programs import CLANG, CLANGXX, FRAMES, GCC, MIX, PROBES, SHAPES
from support.recording import MISSED, TAKEN, simulate
from support.views import CALLS

pytestmark = pytest.mark.slow

RELEASE = os.environ.get("RELEASE", "5f140ed")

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
    *(("gcc", f"-o out.gcov --gcc-version={version}") for version in (11, 12, 13, 15)),
    ("gcc", "-o out.gcov --gcc-version=16"),
    ("contexts", "-o out"),
    ("contexts", f"{TEXT} --ignore-stack-samples"),
    ("contexts", "--skip-symbolization"),
    ("probes", "-o out"),
    ("probes", f"{TEXT} --csspgo-preinliner=0 --csprof-max-context-depth=2"),
    ("plain", f"{TEXT} --leading-ip-only --skid=3"),
    ("plain", "-o out.preagg --estimate-edges=0"),
    ("plain", "-o out.preagg --leading-ip-only"),
    ("skidding", f"{TEXT} --leading-ip-only --skid=none"),
    ("skidding", f"{TEXT} --leading-ip-only"),
    *(("calls", f"--format={view} --perf-event=cycles -o out") for view in VIEWS),
    ("calls", ""),
    ("calls", "--children --group-by=line --percent-limit=15 --weight=samples"),
    ("calls", "--format=stacks --top=2 --inline=0 --comms=app"),
    ("calls", "-o callgrind.out.1 --next -o out.pb.gz"),
]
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


def write_recording(make, name: str) -> None:
    if name == "calls":
        scenes.calls(make(CALLS))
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


def test_a_flame_graph_differs_only_in_its_script(profgen, released, make):
    write_recording(make, "calls")
    command = ("--format=flamegraph", "--perf-event=cycles")
    then, now = (
        re.sub(rb"(?s)<script.*</script>", b"", product.succeeds(*command).stdout)
        for product in (released, profgen)
    )
    assert b"<rect" in then
    assert now == then


def test_an_estimate_differs_only_in_the_rounding_of_calls(profgen, released, make):
    write_recording(make, "plain")
    then, now = (outcome(product, *TEXT.split())["out"] for product in (released, profgen))
    head = re.compile(rb"(?m)^(\w+:\d+):(\d+)$")
    assert head.sub(rb"\1", now) == head.sub(rb"\1", then)
    heads = [int(count) for _, count in head.findall(then)]
    assert [int(count) for _, count in head.findall(now)] == pytest.approx(heads, abs=1)


def test_bolt_gets_by_default_the_edges_that_took_an_option(profgen, released, make):
    write_recording(make, "plain")
    then = outcome(released, "-o", "out.preagg", "--estimate-edges")["out.preagg"]
    now = outcome(profgen, "-o", "out.preagg")["out.preagg"]
    assert then.startswith(b"B ")
    for old, new in zip(then.splitlines(), now.splitlines(), strict=True):
        assert new.split()[:3] == old.split()[:3]
        assert int(new.split()[3]) == pytest.approx(int(old.split()[3]), abs=1)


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
        return {str(path.relative_to(root)) for path in root.rglob("*")}

    then = installed(released_build.folder.parent, released_build, tmp_path / "then")
    assert "usr/bin/perf-profgen" in then
    assert then - installed(CHECKOUT, build, tmp_path / "now") == set()

# SPDX-License-Identifier: GPL-2.0-only
"""Whichever allocation fails, a run gives the usual profiles, or an error and no change.

A seeded sample is tried, unless $ALLOCATIONS is `all`. Then each fails once, and one from each site
in the code is the first of a lasting failure.
"""

import functools
import os
import random
import re
import resource
import shutil
import struct
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.kernel import CODE, LINK, Boot, build_module, code_sections, loaded_span
from support.product import FAILURE, Product, Result
from support.programs import CLANG, FRAMES, GCC, GXX, MIX, PROBES, SHAPES
from support.recording import MISSED, TAKEN, Recording, record, simulate
from support.walks import wander

EVERY = os.environ.get("ALLOCATIONS") == "all"
SAMPLE = 8
NEVER = 2**64 - 1
OUT = Path("out")
EARLIER = {"0": b"an earlier profile\n"}
VIEWS = ["report", "folded", "stacks", "flamegraph", "callgrind", "cachegrind", "pprof", "counts"]
VIEWS += ["html", "annotate", "json", "csv --focus=. --ignore=^absent", "report --tree=callees"]


def profiles(*requests: str) -> list[str]:
    """One run for all of them, which writes out/0, out/1 and so on."""
    return " --next ".join(f"{words} -o {OUT}/{n}" for n, words in enumerate(requests)).split()


def branches(make, _):
    binary = make(f"{GCC} -gz {MIX}")
    wander(binary, samples=40).write()
    forms = ("text", "extbinary --populate-profile-symbol-list", "gcc", "bolt")
    requests = [f"--format={form}" for form in forms]
    return ["--binary", binary, *profiles(*requests, "--skip-symbolization", "--sample-period=9")]


def views(make, _):
    wander(make(f"{GXX} {SHAPES}"), Recording(chain=True), samples=12).write()
    return profiles(*(f"--format={form}" for form in VIEWS), "--format=report --group-by=line")


def contexts(make, _):
    binary = make(f"{CLANG} {FRAMES} {PROBES} {MIX}")
    simulate(Path("perf.data"), "-g --taken 1009", binary)
    unmerged = "--csspgo-preinliner=0 --gen-cs-nested-profile=0 --format=text"
    requests = ("", unmerged, "--use-dwarf-correlation", "--ignore-stack-samples")
    return ["--binary", binary, *profiles(*requests)]


def unsymbolized(make, profgen):
    binary = contexts(make, profgen)[1]
    profgen.succeeds("--binary", binary, "--skip-symbolization", "-o", "raw")
    return ["--binary", binary, *profiles("--unsymbolized-profile=raw")]


def skid(make, _):
    binary = make(f"{CLANG} {MIX}")
    simulate(Path("perf.data"), "--miss-skid 211", binary)
    return ["--binary", binary, *profiles("--leading-ip-only", "--format=report")]


def plain_samples(make, _):
    binary = make(f"{CLANG} {FRAMES} {MIX}")
    simulate(Path("perf.data"), "--instructions 2003 --no-lbr -g", binary)
    return ["--binary", binary, *profiles("--format=text", "--format=bolt")]


def unwinding(make, _):
    """The program's frames are in .debug_frame, and those of the C library in .eh_frame."""
    record(make(f"{GCC} -fno-asynchronous-unwind-tables callers.c"), options="--call-graph=dwarf")
    return profiles("--format=counts")


def tracepoints(make, _):
    event = ("-e", "syscalls:sys_enter_write:u", "-o", "perf.data")
    run("perf", "record", "-q", "--no-bpf-event", "-N", *event, make(f"{CLANG} writes.c"))
    return profiles("--filter=fd>2 --weight=count --format=folded --inline=0")


def searched_files(make, _):
    """A folder of profiles, of a program whose debug info is apart and shared by dwz."""
    for name in ("app", "other"):
        shutil.copy(make(f"{GCC} {MIX}"), name)
    wander(Binary(Path("app").absolute()), samples=20).write()
    run("dwz", "-m", "common.debug", "app", "other")
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    return [f"--output-dir={OUT}"]


def split_dwarf(make, _):
    binary = make(f"{CLANG} -gsplit-dwarf -c {MIX} && {CLANG} mix.o mix_table.o")
    wander(binary, samples=20).write()
    return ["--binary", binary, *profiles("--format=text")]


def kernel(make, _):
    vmlinux, module = make(f"{CLANG} {CODE} {LINK}", "vmlinux"), build_module(make)
    boot = Boot(vmlinux)
    boot.load(module)
    boot.work()
    boot.visit(*loaded_span(module, "first", code_sections(module)))
    boot.write()
    return profiles(f"--binary={vmlinux}", f"--binary={module}")


def varying_periods(make, _):
    """With entries on the wrong path too."""
    binary = make(f"{CLANG} {FRAMES} {MIX}")
    recording = Recording(chain=True)
    for seed in (1, 2):
        recording.first_event.period *= 3
        wander(binary, recording, samples=10, seed=seed)
    recording.start(binary).sample(0, [(0, 0, 1 << 24), (0, 0)])
    recording.write()
    requests = ("--format=text", "--format=bolt", "--format=counts", "--leading-ip-only")
    return ["--binary", binary, *profiles(*requests)]


def busy_process(make, _):
    """Enough samples for its addresses to be cached, and then periods that vary."""
    recording = Recording()
    thread = recording.start(make(f"{CLANG} leaves.c"))
    thread.visit("alpha", 300)
    thread.visit("beta", 2, period=7)
    recording.write()
    return profiles("--format=counts")


def merge(make, profgen):
    binary = make(f"{CLANG} -Wl,--build-id=none {MIX}")
    for seed in (1, 2):
        wander(binary, Recording(TAKEN, MISSED, chain=True), samples=20, seed=seed).write()
        profgen.succeeds("-o", f"{seed}.counts")
    Path("list").write_text("3,2.counts\n")
    requests = ("--format=counts", f"--perf-event={TAKEN} --ignore-stack-samples")
    return ["merge", "1.counts", "--input-files=list", *profiles(*requests)]


Stack = list[tuple[Path, int]]  # objects and offsets, innermost first


@dataclass
class Trial:
    result: Result
    outputs: dict[str, bytes | bool]  # True for a folder
    sites: tuple[int, ...]  # one for each allocation
    failure: Stack
    crash: Stack


class Starver:
    """Runs one command under tests/tools/starve.c."""

    HEADER, FRAME = struct.Struct("<4Q"), struct.Struct("<Q248s")
    STACK_SIZE, MAX_SITES = 12 * FRAME.size, 65536
    SITES_AT = HEADER.size + 2 * STACK_SIZE

    def __init__(self, profgen: Product, library: os.PathLike, command: list, **options):
        self._profgen, self._command, self._options = profgen, command, options
        self._plan = Path.home() / "plan"
        # Libraries leak when their allocations fail.
        self._environment = profgen.preloading(library, leaks=False)
        self._environment["STARVE_PLAN"] = str(self._plan)

    def run(self, first: int, last: int, threads: bool) -> Trial:
        shutil.rmtree(OUT, ignore_errors=True)
        OUT.mkdir()
        for name, contents in EARLIER.items():
            (OUT / name).write_bytes(contents)
        self._plan.write_bytes(self.HEADER.pack(first, last, threads, 0))
        os.truncate(self._plan, self.SITES_AT + 8 * self.MAX_SITES)
        result = self._profgen.command(*self._command, env=self._environment, **self._options)
        plan = self._plan.read_bytes()
        return Trial(
            result,
            {str(p.relative_to(OUT)): p.is_dir() or p.read_bytes() for p in OUT.rglob("*")},
            struct.unpack_from(f"<{self.HEADER.unpack_from(plan)[3]}Q", plan, self.SITES_AT),
            self._stack(plan, self.HEADER.size),
            self._stack(plan, self.HEADER.size + self.STACK_SIZE),
        )

    def _stack(self, plan: bytes, at: int) -> Stack:
        frames = self.FRAME.iter_unpack(plan[at : at + self.STACK_SIZE])
        return [(Path(path.rstrip(b"\0").decode()), offset) for offset, path in frames if offset]


@functools.cache
def frame_name(path: Path, offset: int) -> str:
    if not path.name.startswith("profgen"):
        return f"{path.name}+{offset:x}"
    return run("addr2line", "-f", "-e", path, hex(offset)).stdout.split()[0]


def describe(stack: Stack) -> str:
    return " < ".join(frame_name(*frame) for frame in stack)


def library_of(stack: Stack) -> str | None:
    """Which of the two fragile libraries was running. libtraceevent is linked into the plugin."""
    above_libc = [frame for frame in stack if not frame[0].name.startswith(("libc.", "libasan"))]
    if above_libc and above_libc[0][0].name.startswith("libdw"):
        return "libdw"
    return "libtraceevent" if re.search(r"\btep_|_parse_event", describe(stack)) else None


def outcome_of(trial: Trial, expected: dict, lasting: bool) -> str | None:
    """None if it is not one of those that are allowed."""
    if trial.result.status == 0:
        return "whole profiles" if trial.outputs == expected else None
    if trial.outputs != EARLIER:
        return None
    if trial.crash:
        library = library_of(trial.crash)
        its_own_failure = lasting or library == library_of(trial.failure)
        return f"crashes in {library}" if library and its_own_failure else None
    said = re.findall("error: .*(?:out of|allocate) memory", trial.result.stderr)
    # A lasting failure can strike the driver as well as the plugin.
    said_enough = len(said) == 1 or (lasting and said)
    return "errors" if said_enough and trial.result.status == FAILURE else None


def choose(sites: tuple[int, ...], lasting: bool) -> list[int]:
    """The numbers of the allocations to fail."""
    every = list(range(1, len(sites) + 1))
    chance = random.Random(lasting)
    by_site = sorted({sites[n - 1]: n for n in chance.sample(every, len(every))}.values())
    if not EVERY:
        return chance.sample(by_site, SAMPLE)
    return by_site if lasting else every


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from-then-on"])
@pytest.mark.parametrize(
    "scene",
    [
        branches,
        views,
        contexts,
        unsymbolized,
        skid,
        plain_samples,
        unwinding,
        tracepoints,
        searched_files,
        split_dwarf,
        kernel,
        varying_periods,
        busy_process,
        merge,
    ],
)
def test_an_allocation_fails(profgen, make, scene, lasting):
    """A single failure is tried without threads, so that each allocation gets its turn."""
    starver = Starver(profgen, make.tool("starve"), [profgen.build.driver, *scene(make, profgen)])
    usual = starver.run(NEVER, NEVER, threads=lasting)
    assert usual.result.status == 0, usual.result.stderr
    assert usual.outputs != EARLIER

    outcomes = Counter()
    for number in choose(usual.sites, lasting):
        trial = starver.run(number, NEVER if lasting else number, threads=lasting)
        outcome = outcome_of(trial, usual.outputs, lasting)
        outcomes[outcome] += 1
        if not outcome or trial.crash:
            print(f"{number}: {outcome or 'FAULT'}: {trial.result.stderr[-200:]!r}")
            print(f"  failed in {describe(trial.failure)}\n  crashed in {describe(trial.crash)}")
    print(f"{scene.__name__}: {outcomes.total()} of {len(usual.sites)}: {dict(outcomes)}")
    assert not outcomes[None]
    assert outcomes["errors"]


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))


@pytest.mark.parametrize("driven", [True, False], ids=["driver", "perf-script"])
def test_a_late_failure_leaves_all_outputs_or_none(profgen, make, driven):
    """With so few descriptors, most outputs wait under temporary names. One is in a new folder."""
    binary = make(f"{CLANG} {MIX}")
    wander(binary, samples=10).write()
    words = [*profiles(*["--format=text"] * 24), "--next", f"--output-dir={OUT}/new"]
    command = [profgen.build.driver, *words] if driven else profgen.dlfilter(*words)
    starver = Starver(profgen, make.tool("starve"), command, preexec_fn=few_descriptors)
    usual = starver.run(NEVER, NEVER, threads=False)
    assert usual.result.status == 0, usual.result.stderr

    last_of_site = sorted({site: n for n, site in enumerate(usual.sites, 1)}.values())
    outcomes = Counter()
    for number in last_of_site[-60:]:
        trial = starver.run(number, number, threads=False)
        if library_of(trial.crash) == library_of(trial.failure) == "libdw":
            # As after SIGKILL, the temporary names stay.
            assert {k: v for k, v in trial.outputs.items() if k.isdigit()} == EARLIER
            continue
        outcome = outcome_of(trial, usual.outputs, lasting=False)
        assert outcome, (trial.result.stderr, trial.outputs.keys(), describe(trial.failure))
        outcomes[outcome] += 1
    assert outcomes.keys() == {"errors", "whole profiles"}


def others_in_this_folder() -> list[str]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(process.name) != os.getpid() and (process / "cwd").samefile("."):
                found.append((process / "cmdline").read_text())
    return found


@pytest.mark.parametrize("option", ["-i", "--format=folded -o"], ids=["file", "stream"])
def test_record_keeps_the_earlier_file_and_leaves_no_process(profgen, make, option):
    words = ["record", *option.split(), OUT / "0", "--duration=0.2", "--"]
    command = [profgen.build.driver, *words, "sh", "-c", "sleep 60 & while :; do :; done"]
    starver = Starver(profgen, make.tool("starve"), command)
    usual = starver.run(NEVER, NEVER, threads=False)
    assert usual.result.status == 0, usual.result.stderr

    failures = 0
    for number in choose(usual.sites, lasting=False):
        trial = starver.run(number, number, threads=False)
        where = (trial.result.stderr, describe(trial.failure))
        assert not others_in_this_folder(), where
        if trial.result.status:
            assert outcome_of(trial, {}, lasting=False), where
            failures += 1
    assert failures

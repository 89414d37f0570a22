# SPDX-License-Identifier: GPL-2.0-only
"""The taken branches that BOLT and Propeller remove, given each kind of recording."""

import subprocess
from pathlib import Path

from applications import Application
from harness import Bench
from measure import Job, run_once
from steps import TOOLS, building, is_stale
from steps import run as run_step

APPLICATIONS = {"duk": "duk-map", "sqlite": "sqlite"}
OPTIMISERS = ["bolt", "propeller"]
RECORDINGS = ["stacks", "timer"]
CHOICES = [*APPLICATIONS, *OPTIMISERS, *RECORDINGS]
# Without a version in their names, by which they tell what to do.
BOLT_TOOLS = Path("/usr/lib/llvm-22/bin")
BOLT_FLAGS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort"]
# The simulator's jitter of this period leaves a count good to about 0.01%.
PERIOD = 257


def taken_branches(application: Application, binary: Path) -> int:
    """In the evaluation run, with calls and returns, and with the C library's."""
    saved = binary.with_name(f"{binary.name}.taken")
    if is_stale(saved, binary):
        with building(saved) as partial:
            recording = partial.with_name("perf.data")
            simrecord: list[str | Path] = [
                TOOLS / "simrecord",
                f"--taken={PERIOD}",
                "--no-lbr",
                "-o",
                recording,
            ]
            run_step(*simrecord, "--", binary, application.recipe.evaluation.script)
            periods = subprocess.check_output(["perf", "script", "-i", recording, "-F", "period"])
            partial.write_text(f"{sum(map(int, periods.split()))}\n")
    return int(saved.read_text())


def profile(bench: Bench, application: Application, kind: str, *options: str) -> Path:
    recording = application.clock_recording() if kind == "timer" else application.branch_recording()
    name = "".join([recording.stem, *options]).replace("--format=", ".")
    return bench.profile(name, application.binary(), recording, *options)


def bolt(bench: Bench, application: Application, text: Path, *reading: str) -> Path:
    binary, data = application.binary(), text.with_name(f"{text.name}.fdata")
    perf2bolt: list[str | Path] = [
        BOLT_TOOLS / "perf2bolt",
        binary,
        "--pa",
        *reading,
        "-p",
        text,
        "-o",
        data,
    ]
    run_once(Job(perf2bolt), bench.results)

    def rewrite(output: Path, *options: str) -> None:
        command: list[str | Path] = [BOLT_TOOLS / "llvm-bolt", binary, "-o", output, *options]
        run_once(Job(command), bench.results)

    return application.optimised(rewrite, {"-data": data}, *BOLT_FLAGS)


def bolt_builds(bench: Bench, application: Application, kind: str) -> dict[str, Path]:
    text = profile(bench, application, kind, "--format=bolt")
    if kind == "stacks":
        return {"BOLT, stacks": bolt(bench, application, text)}
    runs = profile(bench, application, kind, "--format=bolt", "--estimate-edges=0")
    return {
        "BOLT, timer": bolt(bench, application, text),
        "BOLT, timer, --estimate-edges=0": bolt(bench, application, runs, "-ba"),
    }


def propeller_builds(bench: Bench, application: Application, kind: str) -> dict[str, Path]:
    profiles = {
        "-fbasic-block-sections=list": profile(bench, application, kind, "--format=propeller"),
        "-Wl,--symbol-ordering-file": profile(bench, application, kind, "--format=symbol-order"),
    }
    return {f"Propeller, {kind}": application.recompiled(profiles, "-fuse-ld=lld")}


def compare(bench: Bench, application: Application) -> None:
    before = taken_branches(application, application.binary())
    print(f"  {application.recipe.title:32} {before:12,} taken branches")
    for optimiser in bench.chosen(OPTIMISERS):
        build = bolt_builds if optimiser == "bolt" else propeller_builds
        for kind in bench.chosen(RECORDINGS):
            for label, binary in build(bench, application, kind).items():
                after = taken_branches(application, binary)
                print(f"    {label:30} {after:12,} {after / before - 1:+7.1%}", flush=True)


def run(bench: Bench) -> None:
    for name in bench.chosen(APPLICATIONS):
        compare(bench, bench.workloads.application(APPLICATIONS[name]))

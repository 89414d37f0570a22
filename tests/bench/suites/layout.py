# SPDX-License-Identifier: GPL-2.0-only
"""The taken branches that BOLT and Propeller remove, given each kind of recording."""

import subprocess
from itertools import product
from pathlib import Path

from applications import LARGE, Application
from figures import Table
from harness import Bench
from measure import Job, run_once
from steps import TOOLS, building, is_stale
from steps import run as run_step

OPTIMISERS = {"bolt": "BOLT", "propeller": "Propeller"}
RECORDINGS = {"stacks": "simulated stacks", "run-ahead": "run-ahead", "timer": "a timer"}
CHOICES = [*LARGE, *OPTIMISERS, *RECORDINGS]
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
            run_step(*simrecord, "--", binary, application.evaluation())
            periods = subprocess.check_output(["perf", "script", "-i", recording, "-F", "period"])
            partial.write_text(f"{sum(map(int, periods.split()))}\n")
    return int(saved.read_text())


def profile(bench: Bench, application: Application, kind: str, *options: str) -> Path:
    if kind == "stacks":
        recording = application.branch_recording()
    else:
        recording = application.burst_recording(bench.build / "profgen")
    name = "".join([application.name, "-", kind, *options]).replace("--format=", ".")
    event = ["--perf-event=cpu-clock"] if kind == "timer" else []
    return bench.profile(name, application.binary(), recording, *event, *options)


def bolt(bench: Bench, recorded: Application, kind: str, built: Application, *flags: str) -> Path:
    text = profile(bench, recorded, kind, "--format=bolt")
    data = text.with_name(f"{text.name}.yaml")
    convert: list[str | Path] = [BOLT_TOOLS / "perf2bolt", recorded.binary(), "--pa", "-p", text]
    run_once(Job([*convert, "--profile-format=yaml", "-o", data]), bench.results)

    def rewrite(output: Path, *options: str) -> None:
        command: list[str | Path] = [BOLT_TOOLS / "llvm-bolt", built.binary(), "-o", output]
        run_once(Job([*command, *options]), bench.results)

    return built.optimised(rewrite, {"-data": data}, *BOLT_FLAGS, *flags)


def propeller(
    bench: Bench, recorded: Application, kind: str, built: Application, *flags: str
) -> Path:
    lto = "-flto=thin" in built.recipe.compiler
    clusters = "-Wl,--lto-basic-block-sections" if lto else "-fbasic-block-sections=list"
    profiles = {
        clusters: profile(bench, recorded, kind, "--format=propeller"),
        "-Wl,--symbol-ordering-file": profile(bench, recorded, kind, "--format=symbol-order"),
    }
    return built.recompiled(profiles, "-Wl,--no-warn-symbol-ordering", *flags)


def share_removed(application: Application, binary: Path) -> float:
    before = taken_branches(application, application.binary())
    return 1 - taken_branches(application, binary) / before


def removed(bench: Bench, application: Application, optimiser: str, kind: str) -> str:
    binary = (bolt if optimiser == "bolt" else propeller)(bench, application, kind, application)
    return f"{share_removed(application, binary):.1%}"


def run(bench: Bench) -> None:
    applications = [bench.workloads.application(name) for name in bench.chosen(LARGE)]
    table = Table(["Taken branches removed", *(each.recipe.title for each in applications)])
    for optimiser, kind in product(bench.chosen(OPTIMISERS), bench.chosen(RECORDINGS)):
        label = f"{OPTIMISERS[optimiser]}, from {RECORDINGS[kind]}"
        table.add(label, *(removed(bench, each, optimiser, kind) for each in applications))
    bench.show(table)

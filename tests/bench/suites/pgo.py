# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes three large programs under clang."""

from pathlib import Path

from applications import LARGE, Application
from harness import Bench
from speedups import BASE, INSTRUMENTED, RUN_AHEAD, TIMER, Round, show_speedups, time_builds

# A machine's speed drifts, so many short rounds are steadier than a few long ones.
ROUNDS = 101
CHOICES = [*LARGE]


def compare(
    bench: Bench,
    application: Application,
    flag: str = "-fprofile-sample-use",
    suffix: str = ".prof",
) -> list[Round]:
    def sampled(kind: str, *options: str) -> Path:
        recording = application.burst_recording(bench.build / "profgen")
        name = f"{application.name}-{kind}{suffix}"
        profile = bench.profile(name, application.binary(), recording, *options)
        return application.recompiled({flag: profile})

    builds = {
        BASE: application.binary(),
        INSTRUMENTED: application.instrumented_pgo(),
        RUN_AHEAD: sampled("bursts"),
        TIMER: sampled("clock", "--perf-event=cpu-clock"),
    }
    return time_builds(bench, application, builds)


def run(bench: Bench) -> None:
    applications = map(bench.workloads.application, bench.chosen(LARGE))
    show_speedups(bench, {each.recipe.title: compare(bench, each) for each in applications})

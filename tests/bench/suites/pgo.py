# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes three programs under clang."""

from applications import RECIPES, Application
from harness import Bench
from speedups import CONTROL, STACKS, TIMER, Round, build_all, show_speedups, time_builds

# A machine's speed drifts, so many short rounds are steadier than a few long ones.
ROUNDS = 61
CHOICES = [*RECIPES]
DENSE_RATE = 10
SAMPLE_USE = "-fprofile-sample-use"


def compare(bench: Bench, application: Application) -> list[Round]:
    name, binary = application.name, application.binary()
    branches = bench.profile(f"{name}-branches.prof", binary, application.branch_recording())
    clock = bench.profile(f"{name}-clock.prof", binary, application.clock_recording())
    dense = bench.profile(f"{name}-dense.prof", binary, application.clock_recording(DENSE_RATE))
    control = bench.results / "control.prof"
    control.write_text("no_such_function:1000:1\n 1: 1000\n")
    profiles = {
        "Instrumented PGO": {"-fprofile-use": application.instrumented_profile()},
        STACKS: {SAMPLE_USE: branches},
        TIMER: {SAMPLE_USE: clock},
        "The same at ten times the rate": {SAMPLE_USE: dense},
        CONTROL: {SAMPLE_USE: control},
    }
    return time_builds(bench, application, build_all(application, profiles))


def run(bench: Bench) -> None:
    applications = map(bench.workloads.application, bench.chosen(RECIPES))
    show_speedups(bench, {each.recipe.title: compare(bench, each) for each in applications})

# SPDX-License-Identifier: GPL-2.0-only
"""How much of instrumented PGO's gain each kind of profile gives, under clang."""

from collections.abc import Sequence
from functools import partial

from applications import RECIPES, Application
from harness import Bench
from speedups import (
    CONTROL,
    STACKS,
    TIMER,
    Round,
    build_all,
    estimate,
    median_speedup,
    speedup,
    time_builds,
)

CHOICES = [*RECIPES]
INSTRUMENTED = "instrumented PGO"
DENSE_RATE, DENSE_TIMER = 10, f"{TIMER}, ten times the rate"
TARGET_SHARES = {STACKS: 0.9, TIMER: 0.8, DENSE_TIMER: 0.8}
WIDEST_INTERVAL = 0.05
SAMPLE_USE = "-fprofile-sample-use"


def share_of_gain(label: str, rounds: Sequence[Round]) -> float:
    whole = median_speedup(rounds, INSTRUMENTED) - 1
    return (median_speedup(rounds, label) - 1) / whole if whole > 0 else 0


def judge(bench: Bench, title: str, rounds: list[Round]) -> None:
    speedups = [speedup(rounds, label) for label in rounds[0]]
    widest = max((found.high - found.low) / found.value for found in speedups)
    bench.expect(
        widest <= WIDEST_INTERVAL,
        f"{title}: the widest interval spans {widest:.1%}; target at most {WIDEST_INTERVAL:.0%}",
    )
    least = min(speedup(rounds, label, CONTROL).low for label in [*TARGET_SHARES, INSTRUMENTED])
    bench.expect(least > 1, f"{title}: each profile beats the control, by {least:.3f} or more")
    for label, target in TARGET_SHARES.items():
        share = estimate(rounds, partial(share_of_gain, label))
        bench.expect(
            share.value >= target,
            f"{title}, {label}: {share:.0%} of the gain of {INSTRUMENTED}; target {target:.0%}",
        )


def compare(bench: Bench, application: Application) -> None:
    name, binary = application.name, application.binary()
    branches = bench.profile(f"{name}-branches.prof", binary, application.branch_recording())
    clock = bench.profile(f"{name}-clock.prof", binary, application.clock_recording())
    dense = bench.profile(f"{name}-dense.prof", binary, application.clock_recording(DENSE_RATE))
    control = bench.results / "control.prof"
    control.write_text("no_such_function:1000:1\n 1: 1000\n")
    profiles = {
        STACKS: {SAMPLE_USE: branches},
        TIMER: {SAMPLE_USE: clock},
        DENSE_TIMER: {SAMPLE_USE: dense},
        INSTRUMENTED: {"-fprofile-use": application.instrumented_profile()},
        CONTROL: {SAMPLE_USE: control},
    }
    rounds = time_builds(bench, application, build_all(application, profiles))
    judge(bench, application.recipe.title, rounds)


def run(bench: Bench) -> None:
    for name in bench.chosen(RECIPES):
        compare(bench, bench.workloads.application(name))

# SPDX-License-Identifier: GPL-2.0-only
"""Times several builds of an application in turn, so that noise falls on all alike."""

import os
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from applications import Application
from harness import Bench
from measure import Job, run_once

# A machine's speed drifts, so many short rounds are steadier than a few long ones.
SECONDS = 45
RESAMPLES = 2000
BASE, CONTROL = "no profile", "a control that matches nothing"
STACKS, TIMER = "branch stacks (simulated)", "cpu-clock"

Round = dict[str, float]  # each build's CPU time


@dataclass(frozen=True)
class Estimate:
    """A value, with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def estimate(rounds: Sequence[Round], statistic: Callable[[Sequence[Round]], float]) -> Estimate:
    """A percentile bootstrap. It draws whole rounds, which keeps the builds paired."""
    draw = random.Random(0)
    values = [statistic(draw.choices(rounds, k=len(rounds))) for _ in range(RESAMPLES)]
    low, *_, high = statistics.quantiles(values, n=40)
    return Estimate(statistic(rounds), low, high)


def median_speedup(rounds: Sequence[Round], label: str, over: str = BASE) -> float:
    return statistics.median(times[over] / times[label] for times in rounds)


def speedup(rounds: Sequence[Round], label: str, over: str = BASE) -> Estimate:
    return estimate(rounds, lambda drawn: median_speedup(drawn, label, over))


def build_all(application: Application, profiles: dict[str, dict[str, Path]]) -> dict[str, Path]:
    """BASE, and a build for each label. A profile's key is the compiler's option for it."""
    base = application.binary()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = pool.map(application.recompiled, profiles.values())
    return {BASE: base} | dict(zip(profiles, builds, strict=True))


@contextmanager
def on_one_cpu() -> Iterator[None]:
    """The CPUs of a virtual machine have different neighbours, and so different speeds."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def time_builds(bench: Bench, application: Application, binaries: dict[str, Path]) -> list[Round]:
    """Times the evaluation run, and prints the speed-ups over BASE."""
    script = application.recipe.evaluation.script
    jobs = [Job(label, [binary, script], poll_seconds=1) for label, binary in binaries.items()]
    return time_jobs(bench, application.recipe.title, jobs, SECONDS)


def time_jobs(bench: Bench, title: str, jobs: list[Job], seconds: float) -> list[Round]:
    labels = [job.label for job in jobs]
    order = random.Random(0)
    rounds: list[Round] = []
    os.sync()
    end = time.monotonic() + seconds
    with on_one_cpu():
        while time.monotonic() < end:
            order.shuffle(jobs)
            rounds.append({job.label: run_once(job, bench.results).cpu_seconds for job in jobs})

    print(f"  {title}, in {len(rounds)} interleaved rounds")
    print(f"  {'':32} {'best':>8}  median speed-up in CPU time (95% interval)")
    for label in labels:
        best = min(times[label] for times in rounds)
        print(f"  {label:32} {best:6.3f} s  {speedup(rounds, label):.3f}")
    return rounds

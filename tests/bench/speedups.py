# SPDX-License-Identifier: GPL-2.0-only
"""Times several builds of an application in turn, so that noise falls on all alike."""

import os
import random
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from applications import Application
from figures import Table
from harness import Bench
from measure import Job, run_once

RESAMPLES = 2000
BASE, TIMER = "No profile", "`cpu-clock` (real)"
INSTRUMENTED, RUN_AHEAD = "Instrumented PGO", "Run-ahead"

Round = dict[str, float]  # each build's CPU time


def speedup(rounds: Sequence[Round], label: str) -> float:
    """The median of each round's own ratio, which a drift in the machine's speed leaves alone."""
    return statistics.median(times[BASE] / times[label] for times in rounds)


def interval_width(rounds: Sequence[Round], label: str) -> float:
    """Of the 95% interval, as a share of the speed-up. The bootstrap draws whole rounds."""
    draw = random.Random(0)
    values = [speedup(draw.choices(rounds, k=len(rounds)), label) for _ in range(RESAMPLES)]
    low, *_, high = statistics.quantiles(values, n=40)
    return (high - low) / speedup(rounds, label)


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
    script = application.evaluation()
    return time_commands(bench, {label: [binary, script] for label, binary in binaries.items()})


def time_commands(bench: Bench, commands: dict[str, list[str | Path]]) -> list[Round]:
    jobs = [(label, Job(command, poll_seconds=1)) for label, command in commands.items()]
    order = random.Random(0)
    rounds: list[Round] = []
    os.sync()
    with on_one_cpu():
        for _ in range(bench.rounds):
            order.shuffle(jobs)
            times = {label: run_once(job, bench.results).cpu_seconds for label, job in jobs}
            rounds.append({label: times[label] for label in commands})
    return rounds


def show_speedups(bench: Bench, programs: dict[str, list[Round]]) -> None:
    """A column for each program, and a row for each build but BASE."""
    labels = [label for label in next(iter(programs.values()))[0] if label != BASE]
    table = Table(["Profile", *programs])
    for label in labels:
        table.add(label, *(f"{speedup(rounds, label):.3f}" for rounds in programs.values()))
    bench.show(table)
    widest = max(interval_width(rounds, label) for rounds in programs.values() for label in labels)
    print(f"Medians of {bench.rounds} rounds. No 95% interval spans more than {widest:.1%}.\n")

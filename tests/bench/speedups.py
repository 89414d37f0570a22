# SPDX-License-Identifier: GPL-2.0-only
"""Times several builds of duk in turn, so that noise falls on all alike."""

import statistics
import subprocess
from pathlib import Path

from harness import Bench
from measure import Job, run_once
from workloads import DUK_SCRIPT

ROUNDS = 21
BASE, CONTROL = "no profile", "a control that matches nothing"


def measure_gains(bench: Bench, binaries: dict[str, Path]) -> dict[str, float]:
    """Prints the speed-ups over BASE, and returns those of the best times."""
    answers = {subprocess.check_output([binary, DUK_SCRIPT]) for binary in binaries.values()}
    bench.expect(len(answers) == 1, "every build prints the same answer")

    jobs = [Job(label, [binary, DUK_SCRIPT]) for label, binary in binaries.items()]
    times: dict[str, list[float]] = {label: [] for label in binaries}
    for turn in range(ROUNDS):
        first = turn % len(jobs)
        for job in jobs[first:] + jobs[:first]:
            times[job.label].append(run_once(job, bench.results).seconds)

    print(f"  Speed-ups in {ROUNDS} interleaved rounds: of the best times, and round by round")
    print(f"  {'':32} {'best':>8} {'speed-up':>9} {'median':>7} {'quartiles':>11}")
    gain = {label: min(times[BASE]) / min(own) for label, own in times.items()}
    for label, own in times.items():
        ratios = [base / seconds for base, seconds in zip(times[BASE], own, strict=True)]
        low, median, high = statistics.quantiles(ratios)
        print(
            f"  {label:32} {min(own):6.3f} s {gain[label]:9.2f} {median:7.2f} {low:6.2f}-{high:.2f}"
        )
    return gain

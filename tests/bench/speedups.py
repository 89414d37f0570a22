# SPDX-License-Identifier: GPL-2.0-only
"""Times several builds of duk in turn, so that noise falls on all alike."""

import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench
from measure import Job, run_once
from workloads import DUK_SCRIPT

# A machine's speed drifts, so many short rounds are steadier than a few long ones.
ROUNDS = 101
WHOLE_LOOP, SHORT_LOOP = "round < 8", "round < 1"
BASE, CONTROL = "no profile", "a control that matches nothing"


def build_all(
    bench: Bench, compiler: tuple[str, ...], profiles: dict[str, tuple[str, Path]]
) -> dict[str, Path]:
    """Each profile comes after the option that gives it to the compiler."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = {
            label: pool.submit(bench.workloads.optimised_duk, compiler, option, profile)
            for label, (option, profile) in profiles.items()
        }
    return {label: build.result() for label, build in builds.items()}


def time_builds(bench: Bench, binaries: dict[str, Path]) -> dict[str, list[float]]:
    """Prints the speed-ups over BASE, and returns each build's CPU time in each round."""
    answers = {subprocess.check_output([binary, DUK_SCRIPT]) for binary in binaries.values()}
    bench.expect(len(answers) == 1, "every build prints the same answer")

    script = bench.results / "short.js"
    before, after = DUK_SCRIPT.read_text().split(WHOLE_LOOP)
    script.write_text(before + SHORT_LOOP + after)
    jobs = [Job(label, [binary, script], poll_seconds=1) for label, binary in binaries.items()]
    times: dict[str, list[float]] = {label: [] for label in binaries}
    for turn in range(ROUNDS):
        first = turn % len(jobs)
        for job in jobs[first:] + jobs[:first]:
            times[job.label].append(run_once(job, bench.results).cpu_seconds)

    print(f"  Speed-ups in CPU time, round by round, in {ROUNDS} interleaved rounds")
    print(f"  {'':32} {'best':>8} {'median':>7} {'quartiles':>11}")
    for label, own in times.items():
        low, median, high = speedup_quartiles(own, times[BASE])
        print(f"  {label:32} {min(own):6.3f} s {median:7.2f} {low:6.2f}-{high:.2f}")
    return times


def speedup_quartiles(own: list[float], other: list[float]) -> list[float]:
    return statistics.quantiles(theirs / ours for ours, theirs in zip(own, other, strict=True))

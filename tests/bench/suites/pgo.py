# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes duk."""

import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench
from measure import Job, run_once
from workloads import DUK_SCRIPT, compile_duk

ROUNDS = 21
BASE, CONTROL = "no profile", "a control that matches nothing"
OURS = ["branch stacks (simulated)", "cpu-clock"]


def sample_use(profile: Path) -> list[str]:
    return [f"-fprofile-sample-use={profile}"]


def build_all(bench: Bench) -> dict[str, Path]:
    workloads = bench.workloads
    duk = workloads.duk()
    branches = bench.profile("branches.prof", duk, workloads.duk_recording("duk-lbr"))
    clock = bench.profile("clock.prof", duk, workloads.duk_clock_recording())
    control = bench.results / "control.prof"
    control.write_text("no_such_function:1000:1\n 1: 1000\n")
    flags = {
        OURS[0]: sample_use(branches),
        OURS[1]: sample_use(clock),
        "instrumented PGO": [f"-fprofile-use={workloads.duk_instrumented_profile()}"],
        CONTROL: sample_use(control),
    }
    binaries = {label: bench.results / f"duk-{n}" for n, label in enumerate(flags)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda label: compile_duk(binaries[label], *flags[label]), flags))
    return {BASE: duk} | binaries


def run(bench: Bench) -> None:
    binaries = build_all(bench)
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
    for label in OURS:
        bench.expect(gain[label] > max(gain[CONTROL], 1), f"{label} beats no profile and control")

# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes duk."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench
from speedups import BASE, CONTROL, measure_gains
from workloads import compile_duk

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
    gain = measure_gains(bench, build_all(bench))
    for label in OURS:
        bench.expect(gain[label] > max(gain[CONTROL], 1), f"{label} beats no profile and control")

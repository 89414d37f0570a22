# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes duk."""

from harness import Bench
from speedups import BASE, CONTROL, build_all, speedup_quartiles, time_builds
from workloads import CLANG

OURS = ["branch stacks (simulated)", "cpu-clock"]
SAMPLE_USE = "-fprofile-sample-use"


def run(bench: Bench) -> None:
    workloads = bench.workloads
    duk = workloads.duk()
    branches = bench.profile("branches.prof", duk, workloads.duk_recording("duk-lbr"))
    clock = bench.profile("clock.prof", duk, workloads.duk_clock_recording())
    control = bench.results / "control.prof"
    control.write_text("no_such_function:1000:1\n 1: 1000\n")
    profiles = {
        OURS[0]: (SAMPLE_USE, branches),
        OURS[1]: (SAMPLE_USE, clock),
        "instrumented PGO": ("-fprofile-use", workloads.duk_instrumented_profile()),
        CONTROL: (SAMPLE_USE, control),
    }
    times = time_builds(bench, {BASE: duk} | build_all(bench, CLANG, profiles))
    for label in OURS:
        gain = min(speedup_quartiles(times[label], times[other])[1] for other in (BASE, CONTROL))
        bench.expect(gain > 1, f"{label} beats no profile and the control, by {gain:.2f} or more")

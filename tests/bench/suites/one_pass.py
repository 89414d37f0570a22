# SPDX-License-Identifier: GPL-2.0-only
"""The cost of a second profile, of mispredictions, in the same pass."""

from harness import Bench

TARGET_RATIO = 1.3
EXECUTION = ["--perf-event=br_inst_retired.near_taken:upp", "--format=text"]
MISSES = ["--perf-event=br_misp_retired.all_branches:upp", "--leading-ip-only", "--format=text"]


def run(bench: Bench) -> None:
    recording = bench.workloads.duk_recording("duk")
    execution = [f"--perfdata={recording}", f"--binary={bench.workloads.duk()}", *EXECUTION]
    alone, together = bench.results / "alone.prof", bench.results / "together.prof"
    second = ["--next", *MISSES, f"--output={bench.results / 'unpredictable.prof'}"]
    one, two, _ = bench.compare(
        recording,
        bench.profgen("the execution profile", *execution, f"--output={alone}"),
        bench.profgen("both profiles", *execution, f"--output={together}", *second),
    )
    bench.expect_at_most(two, one, TARGET_RATIO)
    bench.expect_same_bytes(alone, together)

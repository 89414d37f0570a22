# SPDX-License-Identifier: GPL-2.0-only
"""An execution profile from many branch stacks of a small program."""

from harness import Bench
from measure import MB

TO_FLOOR = 2.2
CONCURRENT_TO_FLOOR = 2.5
DATA_LIMIT = 128 * MB


def one_at_a_time(bench: Bench) -> None:
    recording = bench.workloads.duk_recording("duk-lbr")
    options = [f"--perfdata={recording}", f"--binary={bench.workloads.duk()}", "--format=text"]
    our_profile, peer_profile = bench.results / "ours.prof", bench.results / "peer.prof"
    ours, _, floor = bench.compare(
        recording,
        bench.profgen("perf-profgen", *options, f"--output={our_profile}", data_limit=DATA_LIMIT),
        bench.llvm_profgen(*options, f"--output={peer_profile}"),
    )
    bench.expect_at_most(ours, floor, TO_FLOOR)
    bench.expect_same_bytes(our_profile, peer_profile)


def eight_at_once(bench: Bench) -> None:
    print("  Eight processes at once, each with its own addresses:")
    recording = bench.workloads.duk_recording("duk-eight")
    options = [f"--perfdata={recording}", f"--binary={bench.workloads.duk()}", "--format=text"]
    ours, floor = bench.compare(
        recording,
        bench.profgen("perf-profgen", *options, "--output=eight.prof", data_limit=DATA_LIMIT),
    )
    bench.expect_at_most(ours, floor, CONCURRENT_TO_FLOOR)


def run(bench: Bench) -> None:
    one_at_a_time(bench)
    eight_at_once(bench)

# SPDX-License-Identifier: GPL-2.0-only
"""An execution profile from many branch stacks of a small program."""

from harness import Bench
from measure import MB

TARGET_SPEEDUP = 30
DATA_LIMIT = 128 * MB


def run(bench: Bench) -> None:
    recording = bench.workloads.duk_recording("duk-lbr")
    options = [f"--perfdata={recording}", f"--binary={bench.workloads.duk()}", "--format=text"]
    our_profile, peer_profile = bench.results / "ours.prof", bench.results / "peer.prof"
    ours, peer = bench.compare(
        recording,
        bench.profgen("perf-profgen", *options, f"--output={our_profile}", data_limit=DATA_LIMIT),
        bench.llvm_profgen(*options, f"--output={peer_profile}"),
    )
    bench.expect_speedup(ours, peer, TARGET_SPEEDUP)
    bench.expect_same_bytes(our_profile, peer_profile)

# SPDX-License-Identifier: GPL-2.0-only
"""Context-sensitive profiles from a million samples with both stacks, by lines and by probes."""

from harness import Bench

TARGET_SPEEDUP = 15


def run(bench: Bench) -> None:
    workloads = bench.workloads
    for binary in (workloads.duk(), workloads.probed_duk()):
        recording = workloads.both_stacks_recording(binary)
        # The peer is given its text, and so spared the time that perf takes to print it.
        script = workloads.both_stacks_script(binary)
        options = [f"--binary={binary}", "--format=text"]
        our_profile = bench.results / f"{binary.name}-ours.prof"
        peer_profile = bench.results / f"{binary.name}-peer.prof"
        ours, peer = bench.compare(
            recording,
            bench.profgen(binary.name, "-i", recording, *options, "-o", our_profile),
            bench.llvm_profgen(f"--perfscript={script}", *options, f"--output={peer_profile}"),
        )
        bench.expect_speedup(ours, peer, TARGET_SPEEDUP)
        bench.expect(ours.private < peer.private, "less memory than the peer")
        bench.expect_same_bytes(our_profile, peer_profile)

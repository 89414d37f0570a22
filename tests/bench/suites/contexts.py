# SPDX-License-Identifier: GPL-2.0-only
"""Context-sensitive profiles from a million samples with both stacks, by lines and by probes."""

from dataclasses import replace

from harness import Bench
from measure import Job

TARGET_SPEEDUP = 20
# What llvm-profgen runs on a recording. It then misreads perf 6.1, so it gets corrected text.
PERF_SCRIPT = ["perf", "script", "--show-mmap-events", "-F", "ip,brstack", "-i"]


def run(bench: Bench) -> None:
    workloads = bench.workloads
    for binary in (workloads.duk(), workloads.probed_duk()):
        recording = workloads.both_stacks_recording(binary)
        script = workloads.both_stacks_script(binary)
        options = [f"--binary={binary}", "--format=text"]
        our_profile = bench.results / f"{binary.name}-ours.prof"
        peer_profile = bench.results / f"{binary.name}-peer.prof"
        ours, printing, peer, _ = bench.compare(
            recording,
            bench.profgen(binary.name, "-i", recording, *options, "-o", our_profile),
            Job("perf script, for the peer", [*PERF_SCRIPT, recording], runs=1),
            bench.llvm_profgen(f"--perfscript={script}", *options, f"--output={peer_profile}"),
        )
        steps = replace(peer.job, label="both steps of the peer")
        both = replace(peer, job=steps, seconds=printing.seconds + peer.seconds)
        bench.expect_speedup(ours, both, TARGET_SPEEDUP)
        bench.expect(ours.private < peer.private, "less memory than the peer")
        bench.expect_same_bytes(our_profile, peer_profile)

# SPDX-License-Identifier: GPL-2.0-only
"""Flame graphs, of deep frame-pointer chains and of stacks that must be unwound."""

from pathlib import Path

from harness import Bench
from measure import MB, Job

CHAIN_SPEEDUP = 3
DWARF_SPEEDUP = 5
DATA_LIMIT = 256 * MB


def compare(bench: Bench, recording: Path, target: float, *perf_options: str) -> None:
    print(f"  {recording.name}, {recording.stat().st_size // MB} MB")
    output = bench.results / f"{recording.stem}.svg"
    script: list[str | Path] = ["perf", "script", "-i", recording, *perf_options]
    ours, peer = bench.compare(
        recording,
        bench.profgen("perf-profgen", "-i", recording, "-o", output, data_limit=DATA_LIMIT),
        Job(" ".join(["perf script", *perf_options]), script, runs=2),
    )
    bench.expect_speedup(ours, peer, target)


def run(bench: Bench) -> None:
    compare(bench, bench.workloads.rustc_recording(), CHAIN_SPEEDUP)
    # We find inline frames too, but perf's addr2line would hide the cost of its unwinding.
    compare(bench, bench.workloads.duk_dwarf_recording(), DWARF_SPEEDUP, "--no-inline")

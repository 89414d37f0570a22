# SPDX-License-Identifier: GPL-2.0-only
"""Flame graphs, of deep frame-pointer chains and of stacks that must be unwound."""

from pathlib import Path

from harness import Bench
from measure import MB, Job

CHAIN_SPEEDUP = 10
DWARF_SPEEDUP = 5
DATA_LIMIT = 256 * MB


def compare(bench: Bench, recording: Path, target: float, inline: bool = True) -> None:
    print(f"  {recording.name}, {recording.stat().st_size // MB} MB")
    output = bench.results / f"{recording.stem}.svg"
    our_options, perf_options = ([], []) if inline else (["--inline=0"], ["--no-inline"])
    label = " ".join(["perf-profgen", *our_options])
    script: list[str | Path] = ["perf", "script", "-i", recording, *perf_options]
    ours, peer, _ = bench.compare(
        recording,
        bench.profgen(label, "-i", recording, *our_options, "-o", output, data_limit=DATA_LIMIT),
        Job(" ".join(["perf script", *perf_options]), script),
    )
    bench.expect_speedup(ours, peer, target)


def run(bench: Bench) -> None:
    compare(bench, bench.workloads.rustc_recording(), CHAIN_SPEEDUP)
    compare(bench, bench.workloads.duk_dwarf_recording(), DWARF_SPEEDUP)
    # perf's addr2line could hide the cost of its unwinding.
    compare(bench, bench.workloads.duk_dwarf_recording(), DWARF_SPEEDUP, inline=False)

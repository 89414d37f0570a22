# SPDX-License-Identifier: GPL-2.0-only
"""Estimated profiles from about a million real timer samples with call chains."""

from pathlib import Path

from harness import Bench
from measure import MB
from steps import ABOUT_A_MILLION, count_samples

DUK_TO_FLOOR, JVM_TO_FLOOR = 4, 18
DUK_DATA_LIMIT, JVM_DATA_LIMIT = 128 * MB, 1024 * MB


def compare(
    bench: Bench, recording: Path, binary: Path, *options: str, target: float, data_limit: int
) -> None:
    samples = count_samples(recording)
    bench.expect(
        samples in ABOUT_A_MILLION,
        f"{recording.name}: {samples:,} samples, {recording.stat().st_size // MB} MB",
    )
    output = bench.results / f"{recording.stem}.prof"
    arguments: list[str | Path] = ["-i", recording, "--binary", binary, *options, "-o", output]
    ours, floor = bench.compare(
        recording, bench.profgen("perf-profgen", *arguments, data_limit=data_limit)
    )
    bench.expect_at_most(ours, floor, target)
    alone = bench.profile(
        f"{output.stem}-serial.prof", binary, recording, *options, "--num-threads=1"
    )
    bench.expect_same_bytes(output, alone)


def run(bench: Bench) -> None:
    workloads = bench.workloads
    compare(
        bench,
        workloads.duk_timer_recording(),
        workloads.duk(),
        target=DUK_TO_FLOOR,
        data_limit=DUK_DATA_LIMIT,
    )
    compare(
        bench,
        workloads.jvm_timer_recording(),
        workloads.libjvm(),
        f"--debug-binary={workloads.libjvm_debug()}",
        target=JVM_TO_FLOOR,
        data_limit=JVM_DATA_LIMIT,
    )

# SPDX-License-Identifier: GPL-2.0-only
"""The size of a counts file, and the cost of merging many."""

import shutil
from dataclasses import replace
from pathlib import Path

from harness import Bench
from measure import Job, measure, print_costs, run_once

TARGET_SHARE = 0.01
FILES = (10, 100, 1000)  # fewer can end before their memory is first read
POLL_SECONDS = 0.002
TARGET_TIME_RATIO = 12  # for ten times the files
TARGET_MEMORY_RATIO = 1.5  # of the most files to the fewest


def save(bench: Bench, recording: Path) -> Path:
    counts = bench.results / f"{recording.stem}.counts"
    run_once(bench.profgen("save", "-i", recording, "-o", counts), bench.results)
    return counts


def check_size(bench: Bench) -> None:
    recording = bench.workloads.jvm_recording()
    counts = save(bench, recording)
    size, whole = counts.stat().st_size, recording.stat().st_size
    bench.expect(
        size / whole < TARGET_SHARE,
        f"jvm: {size:,} bytes of counts for {whole:,} ({size / whole:.3%});"
        f" target under {TARGET_SHARE:.0%}",
    )
    binary, debug = bench.workloads.libjvm(), f"--debug-binary={bench.workloads.libjvm_debug()}"
    merged = bench.results / "merged.prof"
    job = bench.profgen("merge", "merge", counts, "--binary", binary, debug, "-o", merged)
    run_once(job, bench.results)
    bench.expect_same_bytes(bench.profile("direct.prof", binary, recording, debug), merged)


def merge_job(bench: Bench, files: list[Path]) -> Job:
    output = bench.results / f"sum{len(files)}.counts"
    job = bench.profgen(f"merging {len(files)} of duk's", "merge", *files, "-o", output)
    return replace(job, runs=3, poll_seconds=POLL_SECONDS)


def check_scaling(bench: Bench) -> None:
    counts = save(bench, bench.workloads.duk_recording("duk"))
    print(f"  duk: {counts.stat().st_size:,} bytes of counts")
    (bench.results / "copies").mkdir()
    # Relative names keep the command line short.
    files = [Path("copies", str(number)) for number in range(FILES[-1])]
    for file in files:
        shutil.copy(counts, bench.results / file)
    few, some, all_ = costs = measure([merge_job(bench, files[:n]) for n in FILES], bench.results)
    shutil.rmtree(bench.results / "copies")
    print_costs(costs, few)
    bench.expect_at_most(all_, some, TARGET_TIME_RATIO)
    memory = all_.private / few.private
    bench.expect(
        memory < TARGET_MEMORY_RATIO,
        f"{FILES[-1]} files take {memory:.2f} times the memory of {FILES[0]};"
        f" target under {TARGET_MEMORY_RATIO}",
    )
    weighted = bench.results / "weighted.counts"
    option = f"--weighted-input={FILES[-1]},{counts}"
    run_once(bench.profgen("weigh", "merge", option, "-o", weighted), bench.results)
    bench.expect_same_bytes(weighted, bench.results / f"sum{FILES[-1]}.counts")


def run(bench: Bench) -> None:
    check_scaling(bench)
    check_size(bench)

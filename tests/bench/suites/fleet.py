# SPDX-License-Identifier: GPL-2.0-only
"""The size of a counts file, and the cost of merging many."""

import shutil
from dataclasses import replace
from pathlib import Path

from figures import Table
from harness import Bench
from measure import Job, run_once

ROUNDS = 5
COLUMNS = ["Files merged into one", "Time and memory"]
SIZE_COLUMNS = ["Branch stacks of", "The recording", "Its counts", "The recording ÷ Its counts"]
FILES = (10, 100, 1000)  # fewer can end before their memory is first read
POLL_SECONDS = 0.002


def save(bench: Bench, sizes: Table, title: str, recording: Path) -> Path:
    counts = bench.results / f"{recording.stem}.counts"
    run_once(bench.profgen("-i", recording, "-o", counts), bench.results)
    sizes.add(title, *(f"{file.stat().st_size / 1024:,.0f} kB" for file in (recording, counts)))
    return counts


def check_profile(bench: Bench, recording: Path, counts: Path) -> None:
    binary, debug = bench.workloads.libjvm(), f"--debug-binary={bench.workloads.libjvm_debug()}"
    merged = bench.results / "merged.prof"
    run_once(bench.profgen("merge", counts, "--binary", binary, debug, "-o", merged), bench.results)
    bench.check_same_bytes(bench.profile("direct.prof", binary, recording, debug), merged)


def merge_job(bench: Bench, files: list[Path]) -> Job:
    output = bench.results / f"sum{len(files)}.counts"
    return replace(bench.profgen("merge", *files, "-o", output), poll_seconds=POLL_SECONDS)


def time_merges(bench: Bench, counts: Path) -> Table:
    (bench.results / "copies").mkdir()
    # Relative names keep the command line short.
    files = [Path("copies", str(number)) for number in range(FILES[-1])]
    for file in files:
        shutil.copy(counts, bench.results / file)
    table = Table(COLUMNS)
    figures = bench.measure(*(merge_job(bench, files[:number]) for number in FILES))
    for number, figure in zip(FILES, figures, strict=True):
        table.add(f"{number:,}", figure)
    shutil.rmtree(bench.results / "copies")
    weighted = bench.results / "weighted.counts"
    option = f"--weighted-input={FILES[-1]},{counts}"
    run_once(bench.profgen("merge", option, "-o", weighted), bench.results)
    bench.check_same_bytes(weighted, bench.results / f"sum{FILES[-1]}.counts")
    return table


def run(bench: Bench) -> None:
    sizes, jvm = Table(SIZE_COLUMNS), bench.workloads.jvm_recording()
    check_profile(bench, jvm, save(bench, sizes, "libjvm.so", jvm))
    duk = save(bench, sizes, "Duktape, with two events", bench.workloads.duk_recording("duk"))
    merges = time_merges(bench, duk)
    bench.show(sizes)
    bench.show(merges)

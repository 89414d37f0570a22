# SPDX-License-Identifier: GPL-2.0-only
"""How time and memory grow when one measure of the input grows tenfold."""

import gzip
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from generated import Generated, Shape
from harness import MORE_SETS, Bench
from measure import MB, Job, run_once

FACTOR = 10
# Sorting, and tables that outgrow the caches, put linear work a little over the factor.
LINEAR, FLAT = 15, 1.25
TIME_TARGETS = {"functions": 13}
POLL_SECONDS = 0.002

# The smaller shape, and what grows in it. All that is added is sampled.
SERIES = {
    "samples": (Shape(samples=100_000), ["samples"]),
    "functions": (Shape(8000, 8000, functions=4000), ["functions", "stacks", "samples"]),
    "stack depth": (Shape(depth=100), ["depth"]),
    "processes": (Shape(8000, 8000, processes=2000), ["processes", "stacks", "samples"]),
    "objects": (Shape(2000, 2000, functions=11, objects=200), ["objects", "stacks", "samples"]),
    "blocks": (Shape(10_000, 10_000, functions=1, blocks=5000), ["blocks", "stacks", "samples"]),
    "events": (Shape(10_000, 10_000, events=10), ["events", "stacks", "samples"]),
}
CHOICES = [*SERIES]

# Whether each is made from branch stacks, and its options.
PROFILES = {
    "LLVM, branch stacks": (True, ["--format=extbinary", "--ignore-stack-samples"]),
    "LLVM, plain samples": (False, ["--format=extbinary"]),
    "LLVM, contexts": (True, ["--format=extbinary"]),
    "gcc": (True, ["--format=gcc", "--gcc-version=12", "--ignore-stack-samples"]),
}
VIEWS = ["report", "flamegraph", "callgrind", "pprof"]


def jobs(bench: Bench, data: Generated) -> Iterator[Job]:
    where: list[str | Path] = ["--binary", data.objects[0], "-o", "profile"]
    if data.shape.objects > 1:
        where = ["--output-dir=profiles", "--percent-limit=0"]
    # Compilers' profiles and flame graphs hold one event.
    several = data.shape.events > 1
    for label, (branches, options) in ({} if several else PROFILES).items():
        yield bench.profgen(
            label, "-i", data.branches if branches else data.plain, *options, *where
        )
    for view in VIEWS:
        if view != "flamegraph" or not several:
            yield bench.profgen(view, "-i", data.plain, f"--format={view}", "-o", view)
    yield bench.profgen("counts", "-i", data.branches, "-o", "saved.counts")


def output_size(bench: Bench, job: Job) -> int:
    """Without the gzip of pprof, which hides the work of writing many zeros."""
    run_once(job, bench.results)
    written = (bench.results / job.command[-1]).read_bytes()
    return len(gzip.decompress(written) if job.label == "pprof" else written)


def compare(bench: Bench, small: Job, large: Job, time_target: float, memory_target: float) -> None:
    """The small job is repeated to last as long as the large: alone, it could dodge all noise.

    The large one follows itself too, as a virtual machine pays extra for memory that lay unused.
    """
    small, large = (replace(job, poll_seconds=POLL_SECONDS) for job in (small, large))
    befores, afters = [], []
    for _ in range(1 + MORE_SETS):
        befores.append([run_once(small, bench.results) for _ in range(FACTOR)])
        afters += [run_once(large, bench.results) for _ in range(2)]
        befores.append([run_once(small, bench.results) for _ in range(FACTOR)])
        after = min(afters, key=lambda cost: cost.cpu_seconds)
        time = after.cpu_seconds / min(fmean(run.cpu_seconds for run in runs) for runs in befores)
        if time <= time_target:
            break
        print(f"  {'':6} a ratio of {time:.1f} would miss")
    memory = after.private / max(run.private for run in befores[0])
    bench.expect(
        time <= time_target and memory <= memory_target,
        f"{small.label:20} {after.cpu_seconds:5.2f} s, {time:4.1f} times;"
        f" {after.private / MB:4.0f} MB, {memory:5.2f} times",
    )


def run(bench: Bench) -> None:
    folder = bench.workloads.folder / "growth"
    for name in bench.chosen(SERIES):
        shape, growing = SERIES[name]
        grown = replace(shape, **{field: getattr(shape, field) * FACTOR for field in growing})
        small, large = Generated(folder, shape), Generated(folder, grown)
        memory_target = FLAT if name == "samples" else LINEAR
        time_target = TIME_TARGETS.get(name, LINEAR)
        print(
            f"  {name}, {getattr(shape, growing[0]):,} to {getattr(grown, growing[0]):,};"
            f" targets: {time_target} times the CPU time, {memory_target} times the memory",
            flush=True,
        )
        for pair in zip(jobs(bench, small), jobs(bench, large), strict=True):
            # Some formats give each line a column for each event.
            excess = 1.0
            if name == "events":
                growth = output_size(bench, pair[1]) / output_size(bench, pair[0])
                excess = max(growth / FACTOR, 1)
                print(f"         {pair[0].label}: {growth:.1f} times the output", flush=True)
            compare(bench, *pair, time_target * excess, memory_target * excess)

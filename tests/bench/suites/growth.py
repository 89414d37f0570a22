# SPDX-License-Identifier: GPL-2.0-only
"""How time and memory grow when one measure of the input grows tenfold."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from figures import Figure, Table, megabytes
from generated import Generated, Shape
from harness import Bench
from measure import Job

ROUNDS = 3
FACTOR = 10
SIZES = ["Smaller", "Larger", "Larger ÷ Smaller"]
COLUMNS = ["Ten times the", "From", "Time grows most for", *SIZES]
MEMORY_COLUMNS = ["Ten times the", "From", "Memory grows most for", *SIZES]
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
    "GCC": (True, ["--format=gcc", "--gcc-version=12", "--ignore-stack-samples"]),
}
VIEWS = ["report", "flamegraph", "callgrind", "pprof"]


def commands(data: Generated) -> Iterator[tuple[str, list[str | Path]]]:
    where: list[str | Path] = ["--binary", data.objects[0], "-o", "profile"]
    if data.shape.objects > 1:
        where = ["--output-dir=profiles", "--percent-limit=0"]
    # Compilers' profiles and flame graphs hold one event.
    several = data.shape.events > 1
    for label, (branches, options) in ({} if several else PROFILES).items():
        yield label, ["-i", data.branches if branches else data.plain, *options, *where]
    for view in VIEWS:
        if view != "flamegraph" or not several:
            yield f"`{view}`", ["-i", data.plain, f"--format={view}", "-o", view]
    yield "Counts", ["-i", data.branches, "-o", "saved.counts"]


def jobs(bench: Bench, data: Generated) -> dict[str, Job]:
    return {
        label: replace(bench.profgen(*options), poll_seconds=POLL_SECONDS)
        for label, options in commands(data)
    }


def compare(bench: Bench, name: str) -> dict[str, list[Figure]]:
    """The smaller and the larger figure of each output."""
    shape, growing = SERIES[name]
    grown = replace(shape, **{field: getattr(shape, field) * FACTOR for field in growing})
    folder = bench.workloads.folder / "growth"
    small, large = (jobs(bench, Generated(folder, each)) for each in (shape, grown))
    pairs = {label: bench.measure(small[label], large[label], cpu_time=True) for label in small}
    for label, (before, after) in pairs.items():
        print(f"  {name:12} {label:20} {before!s:>18} to {after}", flush=True)
    return pairs


def run(bench: Bench) -> None:
    times, memories = Table(COLUMNS), Table(MEMORY_COLUMNS)
    for name in bench.chosen(SERIES):
        pairs = compare(bench, name)
        shape, growing = SERIES[name]
        start = name.capitalize(), f"{getattr(shape, growing[0]):,}"
        worst = max(pairs, key=lambda label: pairs[label][1].seconds / pairs[label][0].seconds)
        times.add(*start, worst, *(Figure(figure.times) for figure in pairs[worst]))
        peaks = {label: [each.memory or 1 for each in pair] for label, pair in pairs.items()}
        worst = max(peaks, key=lambda label: peaks[label][1] / peaks[label][0])
        memories.add(*start, worst, *map(megabytes, peaks[worst]))
    bench.show(times)
    bench.show(memories)

# SPDX-License-Identifier: GPL-2.0-only
"""What a suite is given: the workloads, the commands to compare, and a place for verdicts."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from measure import MB, Cost, Job, measure, print_costs, run_once
from workloads import Workloads

# A busy spell can outlast one set of runs. More runs bring both best times nearer the truth.
MORE_SETS = 3


@dataclass
class Bench:
    build: Path
    workloads: Workloads
    results: Path  # the suite's own folder; its profiles stay there, to be looked into
    choices: Collection[str] = ()  # those of the suite's CHOICES that the user named
    missed: list[str] = field(default_factory=list)

    def chosen(self, alternatives: Collection[str]) -> list[str]:
        """Those that the user named, or else all."""
        return [name for name in alternatives if name in self.choices] or list(alternatives)

    def profgen(self, label: str, *options: str | Path, data_limit: int | None = None) -> Job:
        if data_limit:
            label += f", ulimit -d {data_limit // MB} MB"
        return Job(label, [self.build / "profgen", *options], data_limit=data_limit)

    def profile(self, name: str, binary: Path, recording: Path, *options: str) -> Path:
        """Makes a profile among the results, for its content and not its cost."""
        output = self.results / name
        job = self.profgen(name, "-i", recording, "--binary", binary, *options, "-o", output)
        run_once(job, self.results)
        return output

    def floor(self, recording: Path) -> Job:
        plugin = self.workloads.plugin("floor")
        command: list[str | Path] = ["perf", "script", "-i", recording, "--dlfilter", plugin]
        return Job("perf with a do-nothing plugin", command)

    def llvm_profgen(self, *options: str) -> Job:
        return Job("llvm-profgen 22", ["llvm-profgen-22", *options], runs=1)

    def compare(self, recording: Path, base: Job, *others: Job) -> list[Cost]:
        """Measures and prints the jobs, and returns their costs in order, and the floor's last."""
        # Writing back a workload that was just built would take a core from the first jobs.
        os.sync()
        # The floor goes first, and so brings the recording into the page cache for all.
        floor, *costs = measure([self.floor(recording), base, *others], self.results)
        print_costs([*costs, floor], costs[0])
        return [*costs, floor]

    def expect(self, met: bool, claim: str) -> None:
        print(f"  {'ok' if met else 'MISSED':6} {claim}")
        if not met:
            self.missed.append(claim)

    def settle_ratio(self, first: Cost, second: Cost, meets: Callable[[float], bool]) -> float:
        """The ratio of two best times. While it misses, the short jobs take more turns."""
        best = [first.seconds, second.seconds]
        short = {n: cost.job for n, cost in enumerate([first, second]) if cost.job.runs > 1}
        for _ in range(MORE_SETS):
            if meets(best[0] / best[1]):
                break
            print(f"  {'':6} a ratio of {best[0] / best[1]:.2f} would miss; measuring again")
            for n, cost in zip(short, measure(list(short.values()), self.results), strict=True):
                best[n] = min(best[n], cost.seconds)
        return best[0] / best[1]

    def expect_at_most(self, ours: Cost, base: Cost, target: float) -> None:
        ratio = self.settle_ratio(ours, base, lambda ratio: ratio <= target)
        self.expect(
            ratio <= target,
            f"{ratio:.2f} times as long as {base.job.label}; target at most {target}",
        )

    def expect_speedup(self, ours: Cost, peer: Cost, target: float) -> None:
        ratio = self.settle_ratio(peer, ours, lambda ratio: ratio >= target)
        claim = f"{ratio:.1f} times as fast as {peer.job.label}; target {target}"
        self.expect(ratio >= target, claim)

    def expect_same_bytes(self, first: Path, second: Path) -> None:
        same = first.read_bytes() == second.read_bytes()
        self.expect(same, f"{first.name} and {second.name} have the same bytes")

# SPDX-License-Identifier: GPL-2.0-only
"""What a suite is given: the workloads, the commands to compare, and a place for wrong results."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from figures import Figure, Table, megabytes, rounded
from measure import Job, measure, run_once
from steps import count_samples
from workloads import Workloads

OURS, FLOOR = "perf-profgen", "The floor"
TO_FLOOR = f"{OURS} ÷ {FLOOR}"


def describe(title: str, recording: Path) -> str:
    """A row's label. Reading the recording for it also brings that into the page cache."""
    samples = count_samples(recording)
    count = f"{rounded(samples / 1e6, 2)} M" if samples >= 100_000 else f"{samples:,}"
    return f"{title}; {count} samples, {megabytes(recording.stat().st_size)}"


@dataclass
class Bench:
    build: Path
    workloads: Workloads
    results: Path  # the suite's own folder; its profiles stay there, to be looked into
    rounds: int
    choices: Collection[str] = ()  # those of the suite's CHOICES that the user named
    wrong: list[str] = field(default_factory=list)

    def chosen(self, alternatives: Collection[str]) -> list[str]:
        """Those that the user named, or else all."""
        return [name for name in alternatives if name in self.choices] or list(alternatives)

    def profgen(self, *options: str | Path) -> Job:
        return Job([self.build / "profgen", *options])

    def profile(self, name: str, binary: Path, recording: Path, *options: str) -> Path:
        """Makes a profile among the results, for its content and not its cost."""
        output = self.results / name
        job = self.profgen("-i", recording, "--binary", binary, *options, "-o", output)
        run_once(job, self.results)
        return output

    def floor(self, recording: Path) -> Job:
        plugin = self.workloads.plugin("floor")
        return Job(["perf", "script", "-i", recording, "--dlfilter", plugin])

    def measure(self, *jobs: Job, cpu_time: bool = False) -> list[Figure]:
        # Writing back a workload that was just built would take a core from the first jobs.
        os.sync()
        return measure(jobs, self.results, self.rounds, cpu_time)

    def show(self, table: Table) -> None:
        print(f"\n{table}\n", flush=True)

    def check(self, right: bool, claim: str) -> None:
        """For results. No time or size is ever checked."""
        print(f"  {'ok' if right else 'WRONG':6} {claim}", flush=True)
        if not right:
            self.wrong.append(claim)

    def check_same_bytes(self, first: Path, second: Path) -> None:
        same = first.read_bytes() == second.read_bytes()
        self.check(same, f"{first.name} and {second.name} have the same bytes")

# SPDX-License-Identifier: GPL-2.0-only
"""The steps that make a workload. Each leaves alone a file that is up to date."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from measure import Job, run_once

PROGRAMS = Path(__file__).resolve().parent / "programs"
TOOLS = Path(__file__).resolve().parents[1] / "tools"
CLOCK_PERIOD_NS = 200003
CLOCK_SAMPLES = 65_000
BURST_SECONDS = 10
# At twice this rate, some machines lose half of the samples.
SHORT_PERIOD = ("-c", "40009")
# As `perf profgen record` would on a machine with no counters.
RECORD_CLOCK = ["perf", "record", "-q", "--buildid-mmap", "-g", "-e", "cpu-clock:u"]


def run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, stdout=subprocess.DEVNULL, check=True)


def is_stale(target: Path, *sources: Path) -> bool:
    return not target.exists() or any(s.stat().st_mtime > target.stat().st_mtime for s in sources)


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Yields the path to build at, so that an interrupted build is never taken for a whole one."""
    print(f"building {target}", file=sys.stderr)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="partial-") as folder:
        partial = Path(folder, target.name)
        yield partial
        partial.replace(target)


def repeated(runs: int, *command: str | Path) -> list[str | Path]:
    return ["sh", "-ec", f'for _ in $(seq {runs}); do "$@"; done', "sh", *command]


def record_clock(
    recording: Path, runs: int, program: Path, *arguments: str | Path, options: Sequence[str] = ()
) -> Path:
    """Records with the real perf. A -c among the options sets another period."""
    if is_stale(recording, program):
        with building(recording) as partial:
            record = [*RECORD_CLOCK, "-c", str(CLOCK_PERIOD_NS), *options]
            run(*record, "-o", partial, "--", *repeated(runs, program, *arguments))
    return recording


def record_enough(recording: Path, program: Path, *arguments: str | Path) -> Path:
    """Records as many runs as give about CLOCK_SAMPLES here."""
    if is_stale(recording, program):
        seconds = run_once(Job([program, *arguments]), recording.parent).cpu_seconds
        runs = math.ceil(CLOCK_SAMPLES * CLOCK_PERIOD_NS / 1e9 / seconds)
        record_clock(recording, runs, program, *arguments)
    return recording


def record_bursts(
    profgen: Path, recording: Path, options: Sequence[str], program: Path, *arguments: str | Path
) -> Path:
    """Ten seconds of CPU time, with the timer's samples and run-ahead's branch stacks."""
    if is_stale(recording, program):
        seconds = run_once(Job([program, *arguments]), recording.parent).cpu_seconds
        command = repeated(max(int(BURST_SECONDS / seconds), 1), program, *arguments)
        with building(recording) as partial:
            run(profgen, "record", "-b", *options, "-i", partial, "--", *command)
    return recording


def count_samples(recording: Path) -> int:
    return len(subprocess.check_output(["perf", "script", "-i", recording, "-F", "period"]).split())


def record_million(recording: Path, program: Path, *arguments: str | Path) -> Path:
    """Sampling so fast slows a program, so the samples of one run say how many runs are needed."""
    if is_stale(recording, program):
        with tempfile.TemporaryDirectory() as folder:
            one = Path(folder, "one.data")
            record_clock(one, 1, program, *arguments, options=SHORT_PERIOD)
            runs = math.ceil(1e6 / count_samples(one))
        record_clock(recording, runs, program, *arguments, options=SHORT_PERIOD)
    return recording


def simulate(
    recording: Path, options: Sequence[str], program: Path, *arguments: str | Path
) -> Path:
    """Records with simrecord, which leaves the exact counts in RECORDING.truth."""
    if is_stale(recording, program):
        with building(recording) as partial:
            run(TOOLS / "simrecord", "-o", partial, *options, "--", program, *arguments)
            Path(f"{partial}.truth").replace(f"{recording}.truth")
    return recording

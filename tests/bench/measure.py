# SPDX-License-Identifier: GPL-2.0-only
"""Times commands, watches their memory, and prints them side by side."""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MB = 1 << 20
SHORT_RUNS = 7
POLL_SECONDS = 0.01

LEGEND = f"""\
time      wall clock; the best of {SHORT_RUNS} runs, but one run of a slow peer
private   peak anonymous memory of all the job's processes, read every {POLL_SECONDS * 1000:.0f} ms
resident  peak of the largest process, with the files that it maps: perf maps the recording"""


@dataclass(frozen=True)
class Job:
    label: str
    command: Sequence[str | Path]
    runs: int = SHORT_RUNS
    data_limit: int | None = None  # as `ulimit -d`, but in bytes
    poll_seconds: float = POLL_SECONDS


@dataclass(frozen=True)
class Cost:
    job: Job
    seconds: float
    private: int
    resident: int
    cpu_seconds: float


def private_memory(pid: int) -> int:
    """Bytes in use by a process and its descendants."""
    try:
        fields = Path(f"/proc/{pid}/statm").read_text().split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    resident, shared = int(fields[1]), int(fields[2])
    own = (resident - shared) * os.sysconf("SC_PAGE_SIZE")
    return own + sum(private_memory(int(child)) for child in children)


def watch_until_exit(pid: int, poll_seconds: float) -> int:
    """Returns the peak of private memory, at the moment that the process ends."""
    peak = 0
    ended = os.pidfd_open(pid)
    try:
        while not select.select([ended], [], [], poll_seconds)[0]:
            peak = max(peak, private_memory(pid))
    finally:
        os.close(ended)
    return peak


def run_once(job: Job, cwd: Path) -> Cost:
    command = [str(word) for word in job.command]
    if job.data_limit:
        command = ["prlimit", f"--data={job.data_limit}", *command]
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=log) as process:
            private = watch_until_exit(process.pid, job.poll_seconds)
            seconds = time.perf_counter() - start
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.stderr.buffer.write(log.read())
            raise subprocess.CalledProcessError(process.returncode, shlex.join(command))
    return Cost(job, seconds, private, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)


def measure(jobs: Sequence[Job], cwd: Path) -> list[Cost]:
    """Each job's best time and worst memory. Jobs take turns, so that a busy spell hits all."""
    costs: list[list[Cost]] = [[] for _ in jobs]
    for turn in range(max(job.runs for job in jobs)):
        for job, runs in zip(jobs, costs, strict=True):
            if turn < job.runs:
                runs.append(run_once(job, cwd))
    return [
        Cost(
            runs[0].job,
            min(run.seconds for run in runs),
            max(run.private for run in runs),
            max(run.resident for run in runs),
            min(run.cpu_seconds for run in runs),
        )
        for runs in costs
    ]


def print_costs(costs: Sequence[Cost], base: Cost) -> None:
    """Ratios are to `base`."""
    width = max(len(cost.job.label) for cost in costs)
    print(f"  {'':{width}} {'time':>9} {'ratio':>7} {'private':>9} {'ratio':>7} {'resident':>9}")
    for cost in costs:
        print(
            f"  {cost.job.label:{width}} {cost.seconds:7.2f} s {cost.seconds / base.seconds:7.2f}"
            f" {cost.private / MB:6.0f} MB {cost.private / max(base.private, 1):7.2f}"
            f" {cost.resident / MB:6.0f} MB"
        )

# SPDX-License-Identifier: GPL-2.0-only
"""Times commands in turn, and watches their memory."""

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

from figures import Figure

POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Job:
    command: Sequence[str | Path]
    poll_seconds: float = POLL_SECONDS


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    private: int  # the peak of anonymous memory, in all its processes together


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
    return Cost(seconds, usage.ru_utime + usage.ru_stime, private)


def measure(jobs: Sequence[Job], cwd: Path, rounds: int, cpu_time: bool = False) -> list[Figure]:
    """Each job runs once in each round, so that a busy spell falls on all alike."""
    costs = [[run_once(job, cwd) for job in jobs] for _ in range(rounds)]
    return [
        Figure(
            [run.cpu_seconds if cpu_time else run.seconds for run in runs],
            max(run.private for run in runs),
        )
        for runs in zip(*costs, strict=True)
    ]

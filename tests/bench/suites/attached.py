# SPDX-License-Identifier: GPL-2.0-only
"""What it costs a busy server to be recorded by run-ahead, and what memory we need."""

import math
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from figures import Table, megabytes
from harness import Bench
from measure import private_memory
from steps import TOOLS
from steps import run as run_step

ROUNDS = 60
SPEED_COLUMNS = ["Requests a second", "Recorded with", "Loss of speed", "99% of pauses"]
MEMORY_COLUMNS = ["Our memory, perf's included", "After 2 s", "After 20 s"]
# How often a request sorts its words, and how many requests then take about a tenth of a second.
LOADS = {100: 120, 10: 1000, 1: 4000}
WAYS = ["-b", "-b --freq=50", "--branch-any=0"]

Process = subprocess.Popen[str]


def start_server(bench: Bench, sorts: int) -> Process:
    binary = bench.results / f"server-{sorts}"
    source = TOOLS.parent / "programs/epoll_server.c"
    run_step("clang-22", "-O2", "-g", "-pthread", f"-DSORTS={sorts}", source, "-o", binary)
    return subprocess.Popen(binary, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def serve(bench: Bench, server: Process, requests: int) -> float:
    """Returns the seconds for one request."""
    assert server.stdin and server.stdout
    print(requests, file=server.stdin, flush=True)
    microseconds, *noticed = server.stdout.readline().split()
    if any(not count.endswith("=0") for count in noticed):
        bench.check(False, f"the server noticed nothing: {noticed}")
    return int(microseconds) / 1e6 / requests


@contextmanager
def attached(bench: Bench, server: Process, *options: str) -> Iterator[Process]:
    job = bench.profgen("record", "-v", f"--pid={server.pid}", *options)
    with subprocess.Popen(job.command, cwd=bench.results, stderr=subprocess.PIPE, text=True) as us:
        # Starting is not part of the cost.
        assert us.stderr
        if not any("recording until" in line for line in us.stderr):
            raise subprocess.CalledProcessError(us.wait(), job.command)
        try:
            yield us
        finally:
            us.send_signal(signal.SIGTERM)
            us.wait()


def usual_pause(us: Process) -> list[float]:
    """That of 99% of the bursts, if there were any."""
    us.send_signal(signal.SIGTERM)
    return [float(ms) for ms in re.findall(r"at most ([0-9.]+) ms", us.communicate()[1])]


def add_row(bench: Bench, table: Table, twins: list[Process], requests: int, way: str) -> None:
    """One twin is recorded, and they take turns, so that the host's noise falls on both alike."""
    rounds, pauses = [], []
    for alone, recorded in (twins, twins[::-1]):
        with attached(bench, recorded, *way.split()) as us:
            for _ in range(math.ceil(bench.rounds / 2)):
                rounds.append([serve(bench, twin, requests) for twin in (alone, recorded)])
            pauses += usual_pause(us)
    rate = statistics.median(1 / alone for alone, _ in rounds)
    loss = statistics.median(1 - alone / recorded for alone, recorded in rounds)
    pause = f"{max(pauses):.2f} ms" if pauses else ""
    table.add(f"{round(rate, -2):,.0f}", f"`{way}`", f"{loss:.1%}", pause)


def show_speed(bench: Bench) -> None:
    table = Table(SPEED_COLUMNS)
    for sorts, requests in LOADS.items():
        with start_server(bench, sorts) as one, start_server(bench, sorts) as other:
            for way in WAYS:
                add_row(bench, table, [one, other], requests, way)
    bench.show(table)
    print(f"Medians of {bench.rounds} rounds.")


def show_memory(bench: Bench, server: Process) -> None:
    table = Table(MEMORY_COLUMNS)
    for label, output in {"To a file": "--perfdata", "To a profile": "--output"}.items():
        sizes = []
        with attached(bench, server, "--burst-rate=500", f"{output}=out") as us:
            start = time.monotonic()
            for seconds in (2, 20):
                while time.monotonic() < start + seconds:
                    serve(bench, server, LOADS[1])
                sizes.append(megabytes(private_memory(us.pid)))
        (bench.results / "out").unlink()
        table.add(label, *sizes)
    bench.show(table)


def run(bench: Bench) -> None:
    show_speed(bench)
    with start_server(bench, 1) as server:
        show_memory(bench, server)

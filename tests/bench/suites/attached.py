# SPDX-License-Identifier: GPL-2.0-only
"""What it costs a busy server to be recorded by run-ahead, and what memory we need."""

import re
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from figures import Figure, Table, megabytes
from harness import Bench
from measure import private_memory
from steps import TOOLS
from steps import run as run_step

ROUNDS = 21
SPEED_COLUMNS = ["Attached with", "Alone", "Recorded", "99% of pauses", "Recorded ÷ Alone"]
MEMORY_COLUMNS = ["Our memory, perf's included", "After 2 s", "After 20 s"]
REQUESTS = 4000
# The timer is for views. At this rate it costs next to nothing, so the first row is the bursts'.
WAYS = {"50 bursts a second": ["-b", "--freq=10"], "`-b`, with the usual timer": ["-b"]}

Process = subprocess.Popen[str]


def serve(bench: Bench, server: Process) -> float:
    assert server.stdin and server.stdout
    print(REQUESTS, file=server.stdin, flush=True)
    microseconds, *noticed = server.stdout.readline().split()
    if any(not count.endswith("=0") for count in noticed):
        bench.check(False, f"the server noticed nothing: {noticed}")
    return int(microseconds) / 1e6


@contextmanager
def attached(bench: Bench, server: Process, *options: str) -> Iterator[Process]:
    job = bench.profgen("record", f"--pid={server.pid}", *options)
    with subprocess.Popen(job.command, cwd=bench.results, stderr=subprocess.PIPE, text=True) as us:
        # Starting is not part of the cost.
        serve(bench, server)
        try:
            yield us
        finally:
            us.send_signal(signal.SIGTERM)
            us.wait()


def usual_pause(us: Process) -> float:
    us.send_signal(signal.SIGTERM)
    return float(re.findall(r"at most ([0-9.]+) ms", us.communicate()[1])[0])


def show_speed(bench: Bench, server: Process) -> None:
    table = Table(SPEED_COLUMNS)
    for label, options in WAYS.items():
        alone, recorded, pauses = [], [], []
        for _ in range(bench.rounds):
            alone.append(serve(bench, server))
            with attached(bench, server, *options) as us:
                recorded.append(serve(bench, server))
                pauses.append(usual_pause(us))
        table.add(label, Figure(alone), Figure(recorded), f"{statistics.median(pauses):.2f} ms")
        loss = statistics.median(1 - a / b for a, b in zip(alone, recorded, strict=True))
        print(f"  With {label}, the median of each round's loss of speed is {loss:.1%}.")
    bench.show(table)


def show_memory(bench: Bench, server: Process) -> None:
    table = Table(MEMORY_COLUMNS)
    for label, output in {"To a file": "--perfdata", "To a profile": "--output"}.items():
        sizes = []
        with attached(bench, server, "--quiet", "--burst-rate=500", f"{output}=out") as us:
            start = time.monotonic()
            for seconds in (2, 20):
                while time.monotonic() < start + seconds:
                    serve(bench, server)
                sizes.append(megabytes(private_memory(us.pid)))
        (bench.results / "out").unlink()
        table.add(label, *sizes)
    bench.show(table)


def run(bench: Bench) -> None:
    binary = bench.results / "server"
    source = TOOLS.parent / "programs/epoll_server.c"
    run_step("clang-22", "-O2", "-g", "-pthread", source, "-o", binary)
    with subprocess.Popen(binary, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        show_speed(bench, it)
        show_memory(bench, it)

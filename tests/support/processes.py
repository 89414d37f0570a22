# SPDX-License-Identifier: GPL-2.0-only
"""Finds processes, and waits for their states."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from support.commands import TIMEOUT


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def processes_here() -> dict[int, list[str]]:
    """The command lines of the others that work in this folder. Each test has its own."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "cwd").readlink() == Path.cwd() and int(folder.name) != os.getpid():
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
    return found


def wait_until_recorded(driver: subprocess.Popen) -> None:
    """Until the `perf record` that `driver` starts has mapped its buffers."""

    def records() -> bool:
        assert driver.poll() is None
        perfs = [pid for pid, words in processes_here().items() if "--control" in words]
        return any("perf_event" in Path(f"/proc/{pid}/maps").read_text() for pid in perfs)

    wait_until(records)

# SPDX-License-Identifier: GPL-2.0-only
"""Progress and interrupts."""

import os
import pty
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.commands import TIMEOUT
from support.product import FAILURE, INTERRUPTED
from support.profiles import hits
from support.programs import CLANG
from support.recording import FINISHED_ROUND, Recording


def batch(leaves, samples):
    """A recording of one process, and samples of it that can be repeated."""
    recording = Recording(lbr=False)
    thread = recording.start(leaves)
    recording.records.append(FINISHED_ROUND * 2)
    thread.visit("alpha")
    sample = recording.records.pop()
    return recording, sample * samples + FINISHED_ROUND


def wait_until_mapped(pid: int, path: Path) -> None:
    """perf maps a file when it starts on its records."""
    deadline = time.monotonic() + TIMEOUT
    while True:
        family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        if any(str(path) in Path(f"/proc/{member}/maps").read_text() for member in family):
            return
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture(scope="module")
def long_file(make, tmp_path_factory):
    leaves = make(f"{CLANG} leaves.c", "leaves")
    recording, samples = batch(leaves, 1000)
    recording.records += [samples] * 2000
    path = recording.write(tmp_path_factory.mktemp("long") / "perf.data")
    yield path
    path.unlink()


@pytest.mark.parametrize(
    ("driver", "send", "number", "statuses"),
    [
        (True, os.killpg, signal.SIGINT, {INTERRUPTED}),
        (True, os.kill, signal.SIGINT, {INTERRUPTED}),
        (False, os.killpg, signal.SIGINT, {INTERRUPTED}),
        (True, os.kill, signal.SIGTERM, {FAILURE, INTERRUPTED}),
    ],
)
def test_a_signal_while_reading_a_file(profgen, leaves, long_file, driver, send, number, statuses):
    arguments = ("--binary", leaves, "--leading-ip-only", *profgen.TEXT)
    if driver:
        command = [profgen.build.driver, "-i", long_file, *arguments]
    else:
        command = profgen.dlfilter(*arguments, perf=("-i", long_file))
    profgen.OUTPUT.write_text("old")
    process = profgen.start(*command, start_new_session=True)
    wait_until_mapped(process.pid, long_file)
    send(process.pid, number)

    result = profgen.finish(process)
    assert result.status in statuses, result.stderr
    assert number != signal.SIGINT or "interrupt" in result.errors
    assert profgen.OUTPUT.read_text() == "old"
    assert os.listdir() == [profgen.OUTPUT.name]


def drain(terminal: int, patience: float) -> bytes:
    shown = b""
    while select.select([terminal], [], [], patience)[0]:
        shown += os.read(terminal, 4096)
    return shown


def test_progress_shows_on_a_terminal_and_nowhere_else(profgen, leaves):
    recording, samples = batch(leaves, 5000)
    screen, terminal = pty.openpty()
    command = (profgen.build.driver, "--binary", leaves, "--leading-ip-only", "-i", "-")
    watched = profgen.start(*command, *profgen.TEXT, stdin=subprocess.PIPE, stderr=terminal)
    logged = profgen.start(*command, "-o", "logged.prof", stdin=subprocess.PIPE)

    shown, batches, feed = b"", 0, recording.stream()
    while b"samples" not in shown and batches < 200:
        for process in (watched, logged):
            process.stdin.write(feed + samples)
            process.stdin.flush()
        shown += drain(screen, 0.05)
        batches, feed = batches + 1, b""
    results = [profgen.finish(process) for process in (watched, logged)]
    os.close(screen)
    os.close(terminal)

    assert [result.status for result in results] == [0, 0]
    assert b"samples" in shown
    assert b"\r" in shown
    assert "\r" not in results[1].stderr
    assert hits(profgen.OUTPUT.read_text()) == {"alpha": 5000 * batches}

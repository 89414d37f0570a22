# SPDX-License-Identifier: GPL-2.0-only
"""The program never notices run-ahead, and its copy can harm nothing."""

import os
import random
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import epoll_server
from support.mock_perf import no_branch_recorder  # noqa: F401
from support.processes import processes_here, wait_until
from support.programs import CLANG


@pytest.fixture
def server(make):
    with epoll_server.busy(make(f"{CLANG} -pthread epoll_server.c", "server")) as server:
        yield server


def bursts(account: str, ending: str) -> int:
    found = re.search(rf"(\d+) {ending}", account)
    return int(found[1]) if found else 0


def copies() -> list[int]:
    """A copy unmaps its arguments, so only its name tells."""
    found = []
    for pid in processes_here():
        with suppress(OSError):
            found += [pid] * (Path(f"/proc/{pid}/comm").read_text() == "profgen-copy\n")
    return found


def test_a_server_notices_nothing(profgen, server):
    attach = ("record", f"--pid={server.pid}", "--burst-rate=5000", "--duration=2")
    result = profgen.succeeds(*attach, "--format=text")

    assert b"ascending:" in result.stdout and bursts(result.stderr, "bursts of run-ahead") > 100
    server.assert_undisturbed()


def test_the_end_of_a_child_interrupts_no_other_thread(profgen, make):
    result = profgen.succeeds("record", "--burst-rate=3000", make(f"{CLANG} hazards.c"), "children")

    assert result.stdout == b"0\n" and bursts(result.stderr, "bursts of run-ahead") > 10
    assert "could not be paused" in result.warnings


def test_an_attached_process_is_paused_only_on_request(profgen, server):
    result = profgen.succeeds("record", f"--pid={server.pid}", "--duration=0.3", "-o", "out.prof")

    assert "run-ahead" not in result.stderr and "estimated" in result.stderr


def test_a_server_outlives_the_recorder_killed_at_any_moment(profgen, server):
    """A thread is held for much of the time at this rate, so many kills find one so."""
    draw = random.Random(0)
    command = (profgen.build.driver, "record", f"--pid={server.pid}", "--burst-rate=10000")

    def ours() -> set[int]:
        return set(processes_here()) - {server.pid}

    for _ in range(200):
        recorder = profgen.start(*command)
        wait_until(copies)
        time.sleep(draw.uniform(0, 0.02))
        victims = sorted(ours())
        for pid in draw.sample(victims, len(victims)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        recorder.communicate()
        wait_until(lambda: not ours())
        server.assert_undisturbed()


@pytest.mark.parametrize(
    ("how", "ending"),
    [
        ("fault", "at a fault"),
        ("call", "at a system call"),
        ("hidden-call", "as the copy failed"),
        ("spin", "as the copy failed"),
        ("overwrite", "(?:as the copy failed|at a fault)"),
    ],
)
def test_a_copy_that_misbehaves_costs_only_its_burst(profgen, make, how, ending):
    Path("precious").touch()
    result = profgen.succeeds("record", "-b", "-v", "--", make(f"{CLANG} unruly.c"), how)

    assert result.stdout == b"100000\n" and Path("precious").exists() and not result.warnings
    assert 0 < bursts(result.stderr, ending) < bursts(result.stderr, "at full length")
    assert not processes_here()


@pytest.mark.quick
def test_a_copy_has_the_programs_user_and_nothing_else(profgen, make):
    binary = make(f"{CLANG} -pthread epoll_server.c", "server")
    nobody = 65534
    with open(binary, "rb") as file:
        # That user may not enter the folder of the program.
        path, options = f"/proc/self/fd/{file.fileno()}", {"pass_fds": [file.fileno()]}
        with epoll_server.busy(path, user=nobody, group=nobody, **options) as server:
            recorder = profgen.start(profgen.build.driver, "record", "-b", f"--pid={server.pid}")
            wait_until(lambda: any(is_sandboxed(pid, nobody) for pid in copies()))
            (copy,) = (Path(f"/proc/{pid}") for pid in copies() if is_sandboxed(pid, nobody))
            descriptors = [entry.name for entry in (copy / "fd").iterdir()]
            shared = re.findall(r"^\S+ ...s .* (/.*)", (copy / "maps").read_text(), re.M)
            recorder.terminate()
            profgen.finish(recorder)

    assert descriptors == ["0"] and shared == ["/memfd:copy (deleted)"]


def is_sandboxed(pid: int, user: int) -> bool:
    wanted = [f"Uid:\t{user}\t{user}\t{user}", f"CapPrm:\t{0:016}", "NoNewPrivs:\t1", "Seccomp:\t2"]
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        return all(line in status for line in wanted)
    return False

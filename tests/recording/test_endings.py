# SPDX-License-Identifier: GPL-2.0-only
"""However `perf profgen record` is ended, the samples are kept and no process is left."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support.processes import processes_here, wait_until
from support.product import INTERRUPTED
from support.programs import CLANG

FOLDED = ("--format=folded", "-o", "stacks")
BOTH_WAYS = pytest.mark.parametrize("options", [FOLDED, ()])
# In the background, in a session of its own, and orphaned.
CHILDREN = "sleep 600 & setsid sleep 601 & (sleep 602 &);"


@pytest.fixture
def spin(make):
    return make(f"{CLANG} spin.c", "spin")


def start(profgen, options, script: str, *words):
    command = (profgen.build.driver, "record", *options, "sh", "-c", script, *words)
    return profgen.start(*command, start_new_session=True)


def assert_kept(profgen, options, result) -> None:
    assert result.status == 0, result.stderr
    assert processes_here() == {}
    if not options:
        profgen.succeeds(*FOLDED)
    assert ";first" in Path("stacks").read_text()


def test_a_daemon_with_a_stopped_process_gets_no_hangup(profgen, spin):
    script = 'sleep 600 & kill -STOP $!; "$@"; grep ^State /proc/$!/status; kill -KILL $!'
    command = (profgen.build.driver, "record", *FOLDED, spin, "first")
    result = profgen.command("sh", "-c", script, "sh", *command, start_new_session=True)
    assert (result.status, result.stdout.split()[-1]) == (0, b"(stopped)")


@pytest.mark.quick
@BOTH_WAYS
def test_a_script_that_cleans_up_with_kill_0(profgen, spin, options):
    process = start(profgen, options, f"trap 'kill 0' EXIT; {CHILDREN} \"$0\" first", spin)
    result = profgen.finish(process)
    assert "signal" not in result.warnings
    assert_kept(profgen, options, result)


@BOTH_WAYS
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_that_comes_twice(profgen, spin, options, number):
    """As from timeout(1), or from a terminal that closes."""
    process = start(profgen, options, f'{CHILDREN} "$0" first; echo; wait', spin)
    process.stdout.readline()
    os.kill(process.pid, number)
    os.killpg(process.pid, number)
    assert_kept(profgen, options, profgen.finish(process))


@BOTH_WAYS
def test_a_terminal_that_is_gone(profgen, spin, options):
    terminal, line = os.openpty()
    command = (profgen.build.driver, "record", *options, "sh", "-c")
    script = '"$0" first; touch ran; exec sleep 600'
    files = {"stdin": line, "stdout": line, "stderr": line}
    process = profgen.start("setsid", "--ctty", *command, script, spin, **files)
    os.close(line)
    wait_until(Path("ran").exists)
    os.close(terminal)
    assert_kept(profgen, options, profgen.finish(process))


@BOTH_WAYS
@pytest.mark.parametrize("end", ["wait", "exit"])
def test_a_duration_ends_all_the_children(profgen, spin, options, end):
    process = start(profgen, ("--duration=1", *options), f'{CHILDREN} "$0" first & {end}', spin)
    assert_kept(profgen, options, profgen.finish(process))


def test_a_command_that_ignores_sigterm(profgen, spin):
    script = f'trap \'\' TERM; {CHILDREN} "$0" first; sleep 2; "$0" second; wait'
    result = profgen.finish(start(profgen, ("--duration=1", *FOLDED), script, spin))
    assert "was killed" in result.warnings
    assert_kept(profgen, FOLDED, result)
    assert "second" not in Path("stacks").read_text()


@BOTH_WAYS
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigkill_leaves_no_process(profgen, options, send):
    process = start(profgen, options, f"{CHILDREN} echo; wait")
    process.stdout.readline()
    send(process.pid, signal.SIGKILL)
    profgen.finish(process)
    wait_until(lambda: not processes_here())
    assert os.listdir() == []


def test_a_daemon_outlives_a_command_that_ends_by_itself(profgen, spin):
    profgen.succeeds("record", "sh", "-c", 'sleep 600 >/dev/null 2>&1 & "$0" first', spin)
    (daemon,) = processes_here()
    os.kill(daemon, signal.SIGKILL)


def reader() -> int:
    return next(pid for pid, words in processes_here().items() if "--dlfilter" in words)


def test_a_later_ctrl_c_gives_up_the_profiles(profgen, spin):
    process = start(profgen, FOLDED, '"$0" first; echo; exec sleep 600', spin)
    process.stdout.readline()
    wait_until(lambda: any("--dlfilter" in words for words in processes_here().values()))
    stalled = reader()
    os.kill(stalled, signal.SIGSTOP)
    os.killpg(process.pid, signal.SIGINT)
    wait_until(lambda: all("sleep" not in words for words in processes_here().values()))
    time.sleep(1.1)
    os.killpg(process.pid, signal.SIGINT)
    pending = Path(f"/proc/{stalled}/status")
    wait_until(lambda: not pending.exists() or "ShdPnd:\t0000000000004000" in pending.read_text())
    if pending.exists():
        os.kill(stalled, signal.SIGCONT)
    assert profgen.finish(process).status == INTERRUPTED
    assert not Path("stacks").exists()


@pytest.mark.parametrize("strict", [False, True])
def test_what_a_stalled_reader_loses_is_counted(profgen, spin, strict):
    options = ("--call-graph=dwarf", f"--strict={strict:d}", "-o", "rows.json")
    script = 'while [ ! -e go ]; do sleep 0.01; done; "$0" first first first first first; echo'
    process = start(profgen, options, script, spin)
    wait_until(lambda: any("--dlfilter" in words for words in processes_here().values()))
    stalled = reader()
    os.kill(stalled, signal.SIGSTOP)
    Path("go").touch()
    process.stdout.readline()
    os.kill(stalled, signal.SIGCONT)
    result = profgen.finish(process)

    # 0.2 s at 5 kHz, of which the pipes and perf's buffer hold under half.
    lost = int(re.search(r"lost (\d+) records", result.stderr)[1])
    assert lost > 400
    assert result.status == strict
    if not strict:
        assert json.loads(Path("rows.json").read_text())["account"]["lost"] == lost

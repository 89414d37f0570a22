# SPDX-License-Identifier: GPL-2.0-only
"""`perf profgen record` on a running process, and its options for what and how to record."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.commands import run
from support.processes import wait_until, wait_until_recorded
from support.product import USAGE
from support.programs import CLANG, FRAMES

FOLDED = ("--format=folded", "--weight=samples")


@pytest.fixture
def server(make):
    """A busy process in a session of its own. Any signal that could end it stays pending."""

    def block_signals():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

    binary = make(f"{CLANG} -fomit-frame-pointer -fno-inline server.c server_rules.c", "server")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(
        [binary],
        **pipes,
        start_new_session=True,
        preexec_fn=block_signals,  # noqa: PLW1509
    ) as process:
        process.stdin.write(b"1000000000000\n")
        process.stdin.flush()
        yield process
        process.kill()


def assert_untouched(server) -> None:
    status = Path(f"/proc/{server.pid}/status").read_text()
    assert server.poll() is None
    assert f"SigPnd:\t{0:016}" in status and f"ShdPnd:\t{0:016}" in status


@pytest.mark.parametrize("end", ["--duration=0.5", "-- sleep 0.5", "--duration 0.5 -- sleep 600"])
def test_it_attaches_and_stops(profgen, server, end):
    result = profgen.succeeds("record", f"--pid={server.pid}", *FOLDED, *end.split())

    assert b"surcharge" in result.stdout and "signal" not in result.warnings
    assert_untouched(server)


def test_into_a_file_at_a_rate_and_with_dwarf(profgen, server):
    options = ("-p", str(server.pid), "-F", "199", "--duration=1", "--call-graph=dwarf,4096")
    profgen.succeeds("record", *options)

    event = run("perf", "evlist", "-v").stdout
    assert "sample_freq }: 199" in event and "sample_stack_user: 4096" in event
    assert b";main;price_orders;surcharge " in profgen.succeeds(*FOLDED).stdout
    assert_untouched(server)


@pytest.mark.quick
def test_a_period_and_no_chains(profgen, make):
    profgen.succeeds(
        "record", "-c", "500009", "--call-graph=none", make(f"{CLANG} spin.c"), "first"
    )

    event = run("perf", "evlist", "-v").stdout
    assert ": 500009" in event and "CALLCHAIN" not in event


def test_a_duration_ends_a_command(profgen, make):
    binary = make(f"{CLANG} server.c server_rules.c", "server")
    Path("request").write_text("1000000000000\n")
    with open("request") as request:
        result = profgen.succeeds("record", "--duration=0.3", *FOLDED, binary, stdin=request)

    assert b"main" in result.stdout and "signal" not in result.warnings


@pytest.mark.parametrize("options", [FOLDED, ()])
@pytest.mark.parametrize("how", ["ctrl-c", "the process ends"])
def test_without_a_limit(profgen, server, options, how):
    command = (profgen.build.driver, "record", f"--pid={server.pid}", *options)
    process = profgen.start(*command, start_new_session=True)
    assert b"recording" in process.stderr.readline()
    wait_until_recorded(process)
    time.sleep(0.5)
    os.killpg(process.pid, signal.SIGINT) if how == "ctrl-c" else server.kill()
    result = profgen.finish(process)

    assert result.status == 0, result.stderr
    assert b"surcharge" in (result if options else profgen.succeeds(*FOLDED)).stdout
    if how == "ctrl-c":
        assert_untouched(server)


@pytest.mark.parametrize("options", [("-i", "out.prof"), ("-o", "out.prof", *FOLDED)])
def test_an_idle_process_replaces_nothing(profgen, options):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as idle:
        wait_until(lambda: "pipe_read" in Path(f"/proc/{idle.pid}/wchan").read_text())
        command = (profgen.build.driver, "record", f"--pid={idle.pid}", "--duration=0.2", *options)
        assert "no samples" in profgen.command_fails(*command)


@pytest.mark.parametrize("options", [FOLDED, ()])
def test_a_process_whose_first_thread_has_ended(profgen, make, options):
    with subprocess.Popen([make(f"{CLANG} {FRAMES} -pthread orphan.c")]) as process:
        try:
            wait_until(lambda: not Path(f"/proc/{process.pid}/maps").read_text())
            result = profgen.succeeds("record", f"--pid={process.pid}", "--duration=0.3", *options)
        finally:
            process.kill()
    stacks = (result if options else profgen.succeeds(*FOLDED)).stdout
    assert b";worker;churn " in stacks


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("record --pid=4194399", 1, "no process 4194399"),
        ("record --pid=server", USAGE, "takes numbers"),
        ("record --pid=1 -a", USAGE, "give one of them"),
        ("record -F 9 -c 9 true", USAGE, "give one of them"),
        ("record --duration=0 true", USAGE, "above 0"),
        ("record --duration=1m true", USAGE, "takes a number"),
        ("record --duration=1", USAGE, "needs a command"),
        ("record --call-graph=frames true", USAGE, "takes fp, dwarf"),
        ("--duration=1", USAGE, "is for perf profgen record"),
    ],
)
def test_refusals(profgen, line, status, words):
    assert words in profgen.command_fails(profgen.build.driver, *line.split(), status=status)

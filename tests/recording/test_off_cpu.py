# SPDX-License-Identifier: GPL-2.0-only
"""`record --off-cpu`, and the kind of call chain that `record` chooses."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.commands import run
from support.mock_perf import machine
from support.product import USAGE
from support.views import folded, view

CONTEND = "gcc -O2 -g -pthread contend.c"
LONG_TURNS, SHORT_TURNS = ("300", "1000000"), ("20000", "20000")


def times(text: str) -> dict[str, int]:
    return {stack: int(ns) for stack, ns in (line.rsplit(" ", 1) for line in text.splitlines())}


@pytest.mark.quick
@pytest.mark.parametrize("turns", [LONG_TURNS, SHORT_TURNS])
def test_the_times_add_up_and_name_the_caller_that_waits(profgen, make, turns):
    elapsed = int(profgen.succeeds("record", "--off-cpu", make(CONTEND), *turns).stdout)
    whole = times(view(profgen, "--format=folded"))
    waits = times(view(profgen, "--format=folded", "--perf-event=offcpu-time"))

    assert sum(whole.values()) == pytest.approx(elapsed, rel=0.05)
    at_the_lock = sum(ns for stack, ns in waits.items() if "deposit;pthread_mutex_lock" in stack)
    assert at_the_lock > 0.2 * elapsed
    assert any("count_coins" in stack for stack in whole)
    theirs = run("perf", "script", "-F", "event,period")
    assert not theirs.stderr
    periods = (int(line.split()[0]) for line in theirs.stdout.splitlines() if "offcpu" in line)
    assert sum(periods) == sum(waits.values())


def test_each_output_takes_what_it_can_use(profgen, make):
    profgen.succeeds("record", "--off-cpu", make(CONTEND), *LONG_TURNS)
    profgen.succeeds("-o", "saved.counts")
    (event,) = json.loads(view(profgen, "--format=json"))["events"]

    assert (event["event"], event["unit"]) == ("cpu-clock + offcpu-time", "nanoseconds")
    assert view(profgen, "merge", "saved.counts") == view(profgen)
    assert view(profgen, "--format=text") == view(
        profgen, "--format=text", "--perf-event=cpu-clock"
    )


def test_a_wait_that_outlasts_the_recording_ends_with_it(profgen):
    command = ("record", "--off-cpu", "--duration=0.5", "--format=json", "sleep", "60")
    (event,) = json.loads(view(profgen, *command))["events"]
    # The recording may have ended late, on a busy machine.
    assert 0.45e9 < event["event_weight"] < 2e9


def test_an_attached_process(profgen, make):
    with subprocess.Popen([make(CONTEND), "1000000", "1000000"]) as process:
        said = profgen.run("record", "--off-cpu", f"--pid={process.pid}", "--duration=0.5").stderr
        process.kill()
    assert "a wait that has begun already" in said
    assert any("deposit" in stack for stack in folded(profgen, "--perf-event=offcpu-time"))


def test_beside_a_processor_that_records_branches(profgen):
    env = machine("br_inst*", "cycles*", "cpu-clock*", "context-switches*")
    profgen.run("record", "--off-cpu", "--", "true", env=env)
    words = Path("command").read_text().split()
    assert [words[at + 1] for at, word in enumerate(words) if word == "-e"][1:] == [
        "cpu-clock/period=1000015,branch_type=no,call-graph=dwarf/",
        "context-switches/period=1,name=offcpu-time,branch_type=no,call-graph=dwarf/",
    ]


def test_it_says_which_permission_it_lacks(profgen):
    user = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups") * (not os.geteuid())
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o777)
        driver = shutil.copy(profgen.build.driver, folder)
        result = profgen.command(*user, driver, "record", "--off-cpu", "sleep", "0.1", cwd=folder)
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        assert result.status == 0, result.stderr
    else:
        assert "sysctl kernel.perf_event_paranoid=1" in result.errors


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--all-cpus", "give it a command or --pid"),
        ("-b", "would count as waits"),
        ("--branch-any=0 -o a.prof", "is for views"),
    ],
)
def test_refusals(profgen, options, words):
    result = profgen.run("record", "--off-cpu", *options.split(), "true", env=machine("cpu-clock*"))
    assert result.status == USAGE and words in result.errors


def test_one_longer_wait_is_no_noise(profgen):
    for name, seconds in ("old", "0.05"), ("new", "0.5"):
        profgen.succeeds("record", "--off-cpu", "-i", name, "sleep", seconds)
    text = view(profgen, "diff", "old", "new", "--absolute", "--format=json")
    first = json.loads(text)["events"][0]["rows"][0]
    assert first["self_change"] > 0.2e9 and not first["self_is_noise"]


def test_record_warns_of_lost_waits(profgen, make):
    """Two copies of the stack fill this buffer."""
    command = ("record", "--off-cpu", "--mmap-pages=4", make(CONTEND), *SHORT_TURNS)
    assert "record with --call-graph=fp" in profgen.succeeds(*command).warnings


@pytest.mark.parametrize("compiler", ["gcc -static -O2 loops.c", "/usr/bin/rustc -O steps.rs"])
def test_a_library_in_the_program_does_not_hide_the_lack(profgen, make, compiler):
    said = profgen.run("record", "--duration=0.1", make(compiler)).stderr
    assert ("keeps no frame pointers" in said) == (os.uname().machine == "x86_64")


@pytest.mark.parametrize("keeps", [True, False])
def test_a_view_gets_the_callers_of_a_program_without_frame_pointers(profgen, make, keeps):
    binary = make(CONTEND + " -fno-omit-frame-pointer" * keeps)
    lacks = not keeps and os.uname().machine == "x86_64"
    said = profgen.succeeds("record", "-o", "out.folded", binary, *LONG_TURNS).stderr
    stacks = times(Path("out.folded").read_text())

    assert ("stacks are copied and unwound" in said) == lacks
    assert ";serve;" in max(stacks, key=stacks.get)
    saved = profgen.succeeds("record", binary, *LONG_TURNS).stderr
    assert ("add --call-graph=dwarf" in saved) == lacks

# SPDX-License-Identifier: GPL-2.0-only
"""Samples that a recording lacks: those that the kernel lost, or never took as it throttled."""

import json
import re
import struct
import subprocess
from pathlib import Path

import pytest

import perfdata
from support.commands import CHECKOUT, run
from support.product import SHIM
from support.recording import FINISHED_ROUND, Recording, record, record_command

LOST, THROTTLE, UNTHROTTLE, AUX, LOST_SAMPLES = 2, 5, 6, 11, 13
WORK = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"
SMALL_BUFFER = "-g -c 100000 --mmap-pages=1"


def account(profgen, *arguments, **options) -> dict:
    return json.loads(profgen.succeeds(*arguments, "--format=json", **options).stdout)["account"]


def with_loss(leaves, lost: int, kind: int = LOST) -> Recording:
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("alpha", 100)
    thread.announce(kind, 0, struct.pack("<Q", 1) * (kind == LOST) + struct.pack("<Q", lost))
    return recording


def throttled(leaves, pause: int) -> Recording:
    """Ten times: 100 samples in as many microseconds, and then none for `pause` of them."""
    recording = Recording()
    thread = recording.start(leaves)

    def announce(kind: int) -> None:
        thread.announce(kind, 0, struct.pack("<3Q", recording.time, 1, 1))
        recording.time -= 1000

    announce(UNTHROTTLE)
    for _ in range(10):
        thread.visit("alpha", 100)
        announce(THROTTLE)
        recording.records.append(FINISHED_ROUND)
        recording.time += pause * 1000
        announce(UNTHROTTLE)
    return recording


@pytest.mark.parametrize("way", ["file", "pipe", "counts", "several"])
@pytest.mark.parametrize(("pause", "worrying"), [(2, False), (100, True)])
def test_throttling_is_counted(profgen, leaves, way, pause, worrying):
    recording = throttled(leaves, pause)
    recording.write()
    profgen.succeeds("-o", "a.counts")
    arguments = {"counts": ("merge", "a.counts"), "several": ("-i", "perf.data", "-i", "a.counts")}
    options = {"feed": recording.stream()} if way == "pipe" else {}
    times = 20 if way == "several" else 10

    result = profgen.succeeds(*arguments.get(way, ()), **options)
    assert f"sampling {times} times, which cost about {times * pause} samples" in result.stderr
    assert ("missed about 50%" in result.warnings) == worrying
    assert profgen.run(*arguments.get(way, ()), "--strict", **options).status == worrying


def test_a_thread_that_sleeps_while_throttled_misses_at_most_a_tick(profgen, leaves):
    throttled(leaves, 5_000_000).write()
    assert "cost about 100000 samples" in account(profgen)["notes"][-1]


@pytest.mark.parametrize("kind", [LOST, LOST_SAMPLES])
def test_a_pipe_gives_both_kinds_of_loss(profgen, leaves, kind):
    assert account(profgen, feed=with_loss(leaves, 7, kind).stream())["lost"] == 7


def test_a_pipe_whose_recorder_stalls_until_the_end(profgen):
    stall = f"kill -STOP $PPID; {WORK}; kill -CONT $PPID"
    command = record_command("sh", "-c", stall, options=SMALL_BUFFER, output="-")
    stream = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    Path("stream").write_bytes(stream)
    dump = run("perf", "script", "-D", "-F", "ip", "-i", "stream").stdout
    total = sum(map(int, re.findall(r"LOST_SAMPLES: id:\d+:? lost samples :(\d+)", dump)))

    assert account(profgen, feed=stream)["lost"] == total > 0


@pytest.mark.quick
def test_losses_are_known_without_perfs_help(profgen, leaves):
    with_loss(leaves, 7).write()
    result = profgen.command(*profgen.dlfilter("--format=json"))
    assert json.loads(result.stdout)["account"]["lost"] == 7


@pytest.mark.quick
def test_an_unknown_loss_is_not_0(profgen, leaves):
    recording = with_loss(leaves, 0)
    # The plugin cannot see the totals at the end of a pipe that goes straight into perf.
    command = (SHIM, "script", "-i", "-", "-s", profgen.build.plugin, "--", "--format=json")
    result = profgen.command(*command, feed=recording.stream())
    assert json.loads(result.stdout)["account"]["lost"] is None

    truncated = 1
    recording.start(leaves).announce(AUX, 0, struct.pack("<3Q", 0, 64, truncated))
    recording.write()
    assert account(profgen)["lost"] is None


def test_merge_adds_the_losses(profgen, leaves):
    for lost in (3, 40):
        with_loss(leaves, lost).write()
        profgen.succeeds("-o", f"{lost}.counts")

    assert account(profgen, "merge", "3.counts", "--weighted-input=2,40.counts")["lost"] == 83
    assert profgen.run("merge", "3.counts", "--strict").status == 0
    assert "lost 40 records" in profgen.run("merge", "40.counts", "--strict").warnings
    compared = profgen.succeeds("diff", "3.counts", "40.counts").stderr
    assert re.findall(r"(\d+) more records were lost", compared) == ["3", "40"]

    profgen.succeeds("merge", "3.counts", CHECKOUT / "tests/data/version1.counts", "-o", "a.counts")
    assert account(profgen, "merge", "a.counts")["lost"] is None
    assert "at least 3 more records" in profgen.succeeds("merge", "a.counts").stderr


def test_a_filter_does_not_make_a_saved_loss_look_larger(profgen, leaves):
    recording = with_loss(leaves, 3)
    rare = recording.start(leaves)
    rare.visit("beta")
    recording.write()
    profgen.succeeds(f"--pid={rare.pid}", "-o", "a.counts")
    assert not profgen.succeeds("merge", "a.counts", "--strict").warnings


@pytest.mark.parametrize("separator", [["--"], []])
def test_the_commands_arguments_are_not_perfs_options(profgen, separator):
    stall = f"kill -STOP $PPID; {WORK}; kill -CONT $PPID"
    perf = record_command(options=SMALL_BUFFER)[:-1]
    run(*perf, *separator, "sh", "-c", stall, "--switch-output")
    assert (account(profgen)["lost"] or 0) > 100


@pytest.mark.parametrize("padding", [0, 60, 127, 128, 300])
def test_a_name_cannot_pass_for_a_record(profgen, leaves, padding):
    forged = "x" * padding + "\n trace error\nPERF_RECORD_LOST lost 99999999"
    recording = Recording()
    thread = recording.start(leaves)
    thread.rename(forged)
    thread.mmap(f"/opt/{forged}", 0x1000, 0x1000)
    thread.visit("alpha", 5)
    recording.write()

    result = profgen.succeeds("--format=json", "--strict")
    assert json.loads(result.stdout)["account"]["lost"] == 0 and not result.warnings


def test_a_real_program_with_a_record_in_its_name(profgen):
    program = Path("a\nPERF_RECORD_LOST lost 99999999").absolute()
    program.write_bytes(Path("/bin/sh").read_bytes())
    program.chmod(0o755)
    record(program, "-c", WORK)
    assert account(profgen)["lost"] < 99999999


def test_a_trace_in_a_stream_is_not_kept_in_memory(profgen):
    auxtrace, size = 71, 1 << 20
    piece = perfdata.record(auxtrace, body=struct.pack("<Q32x", size)) + bytes(size)
    Path("perf").write_text("#!/bin/sh\nexec cat >/dev/null\n")
    Path("perf").chmod(0o755)
    driver = profgen.start(profgen.build.driver, stdin=subprocess.PIPE, env={"PERF": "./perf"})
    driver.stdin.write(Recording().stream() + piece * 16)
    driver.stdin.flush()
    files = Path(f"/proc/{driver.pid}/fd").iterdir()
    kept = [file.stat().st_size for file in files if "stream-start" in str(file.readlink())]
    profgen.finish(driver)
    assert len(kept) == 1 and kept[0] < size

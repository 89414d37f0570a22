# SPDX-License-Identifier: GPL-2.0-only
"""Programs that are upgraded while they run, or rebuilt afterwards."""

import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support.binary import Binary
from support.profiles import heads, hits
from support.programs import CLANG
from support.recording import Recording, Thread, record, record_command
from support.views import folded

BY_IP = "--leading-ip-only"
BY_INODE = "--no-buildid-mmap"  # the default of perf 6.12, but not of 7
# Waits for process $0 to get ten more ticks in user mode, however busy the machine is.
UNTIL_IT_HAS_RUN = """
    ticks() { cut -d ' ' -f 14 "/proc/$0/stat"; }
    end=$(($(ticks) + 10))
    while [ "$(ticks)" -lt "$end" ]; do sleep 0.05; done
"""


@pytest.fixture
def old(make):
    return make(f"{CLANG} spin.c", "srv")


@pytest.fixture
def new(make):
    """The same offsets, under other names."""
    return make(f"{CLANG} -Dfirst=third -Dsecond=fourth spin.c", "srv")


def deploy(binary: Binary) -> None:
    shutil.copy(binary, "srv.new")
    os.rename("srv.new", "srv")


@pytest.fixture(params=[BY_INODE, "--buildid-mmap"])
def upgraded(old, new, request):
    """./perf.data is of a server that still runs the old build, though ./srv is the new one."""
    deploy(old)
    with subprocess.Popen(["./srv", *["first"] * 2000]) as server:
        try:
            while Path("srv").resolve().name not in Path(f"/proc/{server.pid}/maps").read_text():
                time.sleep(0.01)
            deploy(new)
            record(
                "sh",
                "-c",
                UNTIL_IT_HAS_RUN,
                str(server.pid),
                options=f"{request.param} -p {server.pid}",
            )
        finally:
            server.kill()


def test_the_new_build_names_nothing_of_a_server_that_runs_the_old(profgen, upgraded):
    result = profgen.succeeds()
    assert b"third" not in result.stdout
    assert b"srv (deleted)" in result.stdout
    assert "srv (deleted): it was replaced or removed while it ran" in result.stderr
    assert "give --binary a copy" in profgen.command_fails(profgen.build.driver, *profgen.TEXT)


def test_the_old_build_serves_under_any_name_and_through_counts(profgen, old, upgraded):
    expected = profgen.text(old, BY_IP)
    assert hits(expected)["first"] > 5
    shutil.copy(old, "backup")
    assert profgen.text("backup", BY_IP) == expected
    assert folded(profgen, "--binary=backup", "--inline=0")["srv;first"] > 5
    assert "when merging" in profgen.succeeds("-o", "a.counts").warnings
    merged = profgen.succeeds("merge", "a.counts", "--binary", old, BY_IP, "--format=text")
    assert merged.stdout.decode() == expected


def test_naming_the_replacement_draws_a_warning(profgen, upgraded):
    assert "has taken the place" in profgen.succeeds("--binary=srv", BY_IP, *profgen.TEXT).warnings


def map_again(thread: Thread, path: str, inode: int = 0) -> None:
    """The thread's program now comes from `path`, whose build ID is not recorded."""
    thread.recording.objects.pop()
    (code,) = thread.program.binary.code_segments
    start, offset = thread.program.bias + (code.address & -4096), code.offset & -4096
    thread.mmap(path, start, code.size + 4096, offset, inode)


def map_deleted(recording: Recording, binary: Binary, path: str) -> Thread:
    thread = recording.start(binary)
    map_again(thread, f"{path} (deleted)")
    return thread


@pytest.mark.quick
def test_old_and_new_workers_side_by_side(profgen, make, leaves):
    newer = make(f"{CLANG} -Dalpha=one leaves.c", "leaves")
    recording = Recording()
    map_deleted(recording, leaves, str(newer)).visit("alpha", 3)
    recording.start(newer).visit("one", 2)
    recording.write()
    assert heads(profgen.text(leaves)) == {"alpha": 3}
    assert heads(profgen.text(newer)) == {"one": 2}
    stacks = folded(profgen, "--binary", newer)
    assert stacks.pop("app;one") == 2
    assert [stack.split("+")[0] for stack in stacks] == ["app;leaves (deleted)"]


def test_a_copy_under_another_name_is_not_guessed_among_two_deleted_programs(profgen, leaves):
    recording = Recording()
    map_deleted(recording, leaves, "/opt/web").visit("alpha", 3)
    map_deleted(recording, leaves, "/opt/db").visit("beta", 2)
    recording.write()
    assert "/opt/db (deleted)" in profgen.fails(leaves)
    assert heads(profgen.text(shutil.copy(leaves, "db"))) == {"beta": 2}


def assert_only_the_old_build_gives_names(profgen, old, *inputs: str, **options) -> None:
    view = profgen.succeeds(*inputs, "--format=folded", **options)
    assert b"srv (replaced)" in view.stdout
    assert b"third" not in view.stdout
    assert "give --binary a copy of the build that ran" in view.warnings
    profile = profgen.run(*inputs, *profgen.TEXT, **options)
    assert "replaced after it began to run" in profile.errors
    named = profgen.succeeds(*inputs, "--format=folded", "--binary", old, **options)
    assert b"first" in named.stdout


@pytest.mark.quick
def test_a_rebuild_after_a_recording_without_build_ids(profgen, old, new):
    deploy(old)
    record("./srv", "first", options=f"--no-buildid {BY_INODE}")
    assert "rebuilt" not in profgen.succeeds().warnings
    deploy(new)
    assert_only_the_old_build_gives_names(profgen, old)
    assert b"srv (replaced)" in profgen.command(*profgen.dlfilter("--format=folded")).stdout
    profgen.succeeds("-o", "a.counts")
    assert_only_the_old_build_gives_names(profgen, old, "merge", "a.counts")


def test_a_rebuild_is_named_when_it_makes_the_profile_fail(profgen, make, old):
    deploy(old)
    record("./srv", "first", options=f"--no-buildid {BY_INODE}")
    deploy(make(f"{CLANG} -g0 spin.c", "srv"))
    result = profgen.run("--binary=srv", *profgen.TEXT)
    assert result.errors
    assert "srv has taken the place of the file that ran" in result.warnings


def test_a_rebuild_after_a_stream(profgen, old, new):
    deploy(old)
    command = record_command("./srv", "first", options=BY_INODE, output="-")
    stream = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    assert "rebuilt" not in profgen.succeeds(feed=stream).warnings
    deploy(new)
    assert_only_the_old_build_gives_names(profgen, old, feed=stream)


def test_a_rebuild_in_place_after_a_stream(profgen, old, new):
    """The inode stays, so only the file's time tells.

    The allowance for the drift between the clocks grows with the uptime. The stream is dated back
    by twice that, which spares the wait.
    """
    deploy(old)
    os.utime("srv", (1, 1))
    recording = Recording(lbr=False)
    # Inodes count only in a recording that names its host.
    feature, hostname = 80, 3
    recording.add(feature, 0, struct.pack("<QI68s", hostname, 68, os.uname().nodename.encode()))
    recording.time = int((time.monotonic() * (1 - 2e-4) - 0.2) * 1e9)
    thread = recording.start(old)
    map_again(thread, os.path.abspath("srv"), os.stat("srv").st_ino)
    thread.visit("first", 3)
    stream = recording.stream()
    assert profgen.succeeds("--format=folded", feed=stream).stdout == b"app;first;spin 3027\n"
    shutil.copy(new, "srv")
    assert_only_the_old_build_gives_names(profgen, old, feed=stream)


def upgrade_while_recording(old: Binary, new: Binary, then: str, options: str = BY_INODE) -> None:
    deploy(old)
    shutil.copy(new, "srv.new")
    record("sh", "-c", f"./srv first; mv srv.new srv; {then}", options=options)


def test_two_builds_from_one_path(profgen, old, new):
    upgrade_while_recording(old, new, "./srv first")
    view = profgen.succeeds("--format=folded")
    assert b"srv (replaced)" in view.stdout
    assert b"third" in view.stdout
    assert {"first", "third"} & hits(profgen.text(old, BY_IP)).keys() == {"first"}
    upgrade_while_recording(old, new, "./srv first", "--buildid-mmap")
    assert "(replaced)" not in profgen.succeeds().warnings
    assert {"first", "third"} & hits(profgen.text(old, BY_IP)).keys() == {"first"}
    assert {"first", "third"} & hits(profgen.text(new, BY_IP)).keys() == {"third"}


def test_an_upgrade_before_perf_record_lists_the_build_ids(profgen, old, new):
    upgrade_while_recording(old, new, "sleep 0.1")
    assert_only_the_old_build_gives_names(profgen, old)
    time.sleep(0.05)
    os.link("srv", "as in perf's cache")
    assert_only_the_old_build_gives_names(profgen, old)


def test_the_same_build_installed_again_is_no_news(profgen, old):
    deploy(old)
    record("sh", "-c", "./srv first; ./srv second")
    time.sleep(0.05)
    deploy(old)
    assert not profgen.succeeds().warnings


def test_a_merge_of_a_rolling_deploy_names_the_other_build(profgen, make, leaves):
    newer = make(f"{CLANG} -Dalpha=one leaves.c", "leaves")
    for name, binary, function, times in ("a", leaves, "alpha", 4), ("b", newer, "one", 3):
        recording = Recording()
        recording.start(binary).visit(function, times)
        recording.write()
        profgen.succeeds("-o", f"{name}.counts")
    result = profgen.succeeds("merge", "a.counts", "b.counts", "--binary", newer, *profgen.TEXT)
    assert f"57.1% of the samples are in another build, {leaves}" in result.warnings
    assert leaves.build_id in result.warnings
    assert heads(profgen.OUTPUT.read_text()) == {"one": 3}


def test_one_process_that_runs_two_builds_from_one_path(profgen):
    shutil.copy("/bin/dash", "shell")
    shutil.copy("/bin/bash", "next")
    count = "n=0; while [ $n -lt 20000 ]; do n=$((n + 1)); done"
    script = f"{count}; mv next shell; exec ./shell -c '{count}'"
    record("./shell", "-c", script, options=BY_INODE)
    assert "several files ran as" in profgen.succeeds().warnings

# SPDX-License-Identifier: GPL-2.0-only
"""Builds that a build ID or a path does not tell apart: outputs of BOLT, and containers."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from support.binary import Binary
from support.bolt import RELOCATIONS, tools  # noqa: F401
from support.commands import run
from support.profiles import hits
from support.programs import CLANG
from support.recording import record
from support.views import folded, view

BY_IP = "--leading-ip-only"
NO_ID = "-Wl,--build-id=none"
RENAMED = "-Dfirst=third -Dsecond=fourth"
SPINNERS = {"first", "second", "third", "fourth"}


def ran(profgen, *options) -> set[str]:
    return {stack.split(";")[-1] for stack in folded(profgen, *options, "--inline=0")} & SPINNERS


def record_as(name: str, *command: str, options: str = "--buildid-mmap") -> None:
    record(*command, options=options)
    Path("perf.data").rename(name)


def replace(path: str, source) -> None:
    """The new file is later than any recording, however coarse the clock is."""
    Path(path).unlink(missing_ok=True)
    time.sleep(0.02)
    shutil.copy(source, path)


@pytest.fixture
def bolted(make):
    """./one and ./two have their functions in each other's places, and one build ID."""
    program = make(f"{CLANG} {RELOCATIONS} spin.c")
    for name, order in ("one", "first\nsecond\n"), ("two", "second\nfirst\n"):
        Path("order").write_text(order)
        flags = ("--reorder-functions=user", "--function-order=order", "--update-debug-sections")
        run("llvm-bolt", program, "-o", name, *flags, "--align-functions=256")
    one, two = Binary(Path("one")), Binary(Path("two"))
    assert one.build_id == two.build_id
    assert one.functions["first"].start == two.functions["second"].start


@pytest.mark.quick
def test_two_outputs_of_bolt_in_one_recording(profgen, bolted):
    record("sh", "-c", "./one first; ./two first", options="--buildid-mmap")
    profgen.succeeds("-o", "a.counts")

    assert ran(profgen) == ran(profgen, "merge", "a.counts") == {"first"}
    for name in "one", "two":
        assert hits(profgen.text(name, BY_IP)).keys() & SPINNERS == {"first"}
    assert "another build" in profgen.succeeds("--binary=one", BY_IP, *profgen.TEXT).warnings


def test_two_outputs_of_bolt_in_two_recordings(profgen, bolted):
    record_as("a", "./one", "first")
    record_as("b", "./two", "first")

    assert ran(profgen, "-i", "a", "-i", "b") == {"first"}
    assert "second" not in view(profgen, "diff", "a", "b")
    assert "second" not in view(profgen, "diff", "a", "b", "--binary=two", "--binary=one")
    assert "BOLT gives one build ID" in profgen.fails("two", "-i", "a", BY_IP)
    shutil.copy("one", "copy")
    assert not profgen.succeeds("-i", "a", "--binary=copy").warnings


def test_counts_refuse_another_output_at_the_path(profgen, bolted):
    shutil.copy("one", "app")
    record("./app", "first", options="--buildid-mmap")
    profgen.succeeds("-o", "a.counts")
    replace("app", "two")

    assert not ran(profgen, "merge", "a.counts")
    assert ran(profgen, "merge", "a.counts", "--binary=one") == {"first"}
    Path("kept").mkdir()
    shutil.copy("one", "kept/app")
    assert ran(profgen, "merge", "a.counts", "--debug-dir=kept") == {"first"}


def test_a_recording_refuses_a_later_output_at_the_path(profgen, bolted):
    shutil.copy("one", "app")
    record("./app", "first", options="--buildid-mmap")
    replace("app", "two")

    assert not ran(profgen)
    assert "newer than the recording" in profgen.command_fails(profgen.build.driver, *profgen.TEXT)
    assert ran(profgen, "--binary=one") == {"first"}
    assert "one may not be what ran" in profgen.succeeds("--binary=one").warnings


def test_the_cache_gives_each_path_its_own_output(profgen, bolted):
    for name in "one", "two":
        record_as(f"{name}.data", f"./{name}", "first", options="--no-buildid-mmap")
    for name in "one", "two":
        Path(name).unlink()
    assert ran(profgen, "-i", "one.data") == ran(profgen, "-i", "two.data") == {"first"}


def test_the_debug_file_of_another_output(profgen, bolted):
    record("./one", "first", options="--buildid-mmap")
    run("llvm-objcopy-22", "--only-keep-debug", "two", "two.debug")
    for other in "two", "two.debug":
        assert "another output of BOLT" in profgen.fails("one", f"--debug-binary={other}", BY_IP)


def record_in_container(program: Binary, options: str, same_device: bool) -> None:
    """Only the recorded process sees `program` at bin/app."""
    shutil.copy(program, "app")
    mount = "mount --bind app bin/app" if same_device else "mount -t tmpfs none bin; cp app bin"
    script = f"{mount}; exec bin/app first"
    record("unshare", "--map-root-user", "--mount", "sh", "-ec", script, options=options)


@pytest.mark.parametrize("host_flags", [NO_ID, ""])
@pytest.mark.parametrize(
    ("options", "same_device"),
    [("--buildid-mmap", False), ("--no-buildid-mmap", False), ("--buildid-mmap", True)],
)
def test_the_hosts_file_names_nothing_of_a_container(
    profgen, make, host_flags, options, same_device
):
    Path("bin").mkdir()
    shutil.copy(make(f"{CLANG} {RENAMED} {host_flags} spin.c"), "bin/app")
    if same_device:
        # Past the allowance for the drift between the clocks.
        time.sleep(2e-4 * time.monotonic() + 0.2)
    record_in_container(make(f"{CLANG} {NO_ID} spin.c"), options, same_device)

    assert not ran(profgen)
    assert re.search("in a container.*give --binary a copy", profgen.succeeds().warnings)
    assert ran(profgen, "--binary=app") == {"first"}
    assert "first" in hits(profgen.text("app", BY_IP))
    profgen.succeeds("-o", "a.counts")
    assert not ran(profgen, "merge", "a.counts")
    assert ran(profgen, "merge", "a.counts", "--binary=app") == {"first"}


def test_no_build_id_and_several_inputs(profgen, make):
    old = make(f"{CLANG} {NO_ID} spin.c")
    shutil.copy(old, "app")
    record_as("a", "./app", "first")
    record_as("b", "./app", "second")
    replace("app", make(f"{CLANG} {NO_ID} {RENAMED} -O1 spin.c"))
    os.mkdir("old")
    shutil.copy2(old, "old/app")
    both = ("-i", "a", "-i", "b")

    assert hits(profgen.text("old/app", *both, BY_IP)).keys() & SPINNERS == {"first", "second"}
    assert ran(profgen, *both, "--binary=old/app") == {"first", "second"}


def test_no_build_id_and_saved_counts_with_a_copy_under_another_name(profgen, make):
    shutil.copy(make(f"{CLANG} {NO_ID} spin.c"), "app")
    record("./app", "first")
    profgen.succeeds("-o", "a.counts")
    os.rename("app", "app.old")
    shutil.copy(make(f"{CLANG} {NO_ID} -O1 spin.c"), "other")

    assert ran(profgen, "merge", "a.counts", "--binary=app.old") == {"first"}
    assert "has no samples" in profgen.run("merge", "a.counts", "--binary=other").errors


def test_no_build_id_and_a_comparison_across_a_rebuild(profgen, make):
    old = make(f"{CLANG} {NO_ID} spin.c")
    shutil.copy(old, "app")
    record_as("a", "./app", "first")
    replace("app", make(f"{CLANG} {NO_ID} {RENAMED} -O1 spin.c"))
    record_as("b", "./app", "first")
    text = view(profgen, "diff", "a", "b", "--binary", old)
    command = (profgen.build.driver, "diff", "a", "b", "-o", profgen.OUTPUT)

    assert "replaced" not in view(profgen, "diff", "a", "b", "--group-by=object")
    assert "of the old samples have no names" in profgen.command_fails(*command)
    assert view(profgen, "diff", "a", "b", "--binary=app", "--binary", old) == text
    assert re.search(r"^ +-.* 0.00% +app .* first$", text, re.M)
    assert re.search(r"^ +\+.*% +0.00% .* third$", text, re.M)
    assert "is not what" in profgen.fails(old, "-i", "b", BY_IP)


def test_record_keeps_each_output_that_was_written_to_one_path(profgen, bolted):
    for name in "one", "two":
        time.sleep(0.02)
        shutil.copy(name, "app")
        profgen.succeeds("record", "-i", f"{name}.data", "--", "./app", "first")

    for _ in "with the last in place", "with none":
        assert ran(profgen, "-i", "one.data") == ran(profgen, "-i", "two.data") == {"first"}
        assert "second" not in view(profgen, "diff", "one.data", "two.data")
        Path("app").unlink(missing_ok=True)


def test_a_container_and_its_host_run_one_path(profgen, make):
    Path("bin").mkdir()
    shutil.copy(make(f"{CLANG} {RENAMED} {NO_ID} spin.c"), "bin/app")
    shutil.copy(make(f"{CLANG} {NO_ID} spin.c"), "app")
    inside = "mount -t tmpfs none bin; cp app bin; exec bin/app second"
    record("sh", "-ec", f"bin/app first; unshare --map-root-user --mount sh -ec '{inside}'")

    assert ran(profgen) == {"third"}
    assert "several files" not in profgen.succeeds().warnings


def test_choosing_the_process_of_the_last_build_leaves_no_doubt(profgen, make):
    shutil.copy(make(f"{CLANG} {NO_ID} spin.c"), "app")
    shutil.copy(make(f"{CLANG} {RENAMED} {NO_ID} spin.c"), "new")
    pid = record("sh", "-c", "./app first; mv new app; echo $$; exec ./app second").strip()

    assert "app (replaced) has no names" in profgen.succeeds().warnings
    assert ran(profgen) == {"fourth"}
    assert ran(profgen, f"--pid={pid}") == {"fourth"}
    assert not profgen.succeeds(f"--pid={pid}").warnings

# SPDX-License-Identifier: GPL-2.0-only
"""When the profiles of a stream fail, its counts are saved, and the advised command finishes."""

import os
import re
import shutil
import stat
import struct
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run
from support.product import FAILURE
from support.recording import Recording


def saved() -> list[Path]:
    return list(Path(os.environ["TMPDIR"]).glob("*.counts"))


def follow(profgen, errors: str):
    command = re.search(r"^\s+(perf profgen merge .*)", errors, re.MULTILINE)
    assert command, errors
    path = f"{CHECKOUT}/scripts:{os.environ['PATH']}"
    result = profgen.command("sh", "-c", command[1], env={"PATH": path})
    assert result.status == 0, result.stderr
    return result


@pytest.mark.parametrize("form", ["stream", "file"])
def test_a_binary_without_debug_info(profgen, leaves, visits, form):
    expected = profgen.text(leaves)
    run("strip", "-g", leaves, "-o", "it's an app")
    feed = visits.stream() if form == "stream" else Path("perf.data").read_bytes()
    options = ("--binary", "it's an app", "--comms", "app", "--format=text", "-o", "a b.prof")
    result = profgen.run("-i", "-", *options, feed=feed)

    (counts,) = saved()
    assert result.status == FAILURE and f"saved in {counts}" in result.errors
    assert stat.S_IMODE(counts.stat().st_mode) == 0o600
    shutil.copy(leaves, "it's an app")
    follow(profgen, result.errors)
    assert Path("a b.prof").read_text() == expected


@pytest.mark.quick
def test_strict_and_any_other_profile(profgen, leaves):
    recording = Recording(chain=True)
    thread = recording.start(leaves)
    thread.visit("alpha", 9, callers=[thread.program.address("beta") + 1])
    record_lost = 2
    thread.announce(record_lost, 0, struct.pack("<QQ", 1, 50))
    options = ("--strict", "--binary", leaves, "--format=bolt", "-o", "out")
    errors = [profgen.run(*options, feed=recording.stream()).errors for _ in range(2)]

    assert len(saved()) == 2 and not Path("out").exists()
    assert "lost 50 records" in follow(profgen, errors[0]).warnings
    assert Path("out").stat().st_size
    folded = profgen.succeeds("merge", saved()[0], "--format=folded", "--weight=samples").stdout
    assert folded == b"app;beta;alpha 9\n"


def test_record_with_an_output_that_cannot_be_written(profgen):
    Path("a.folded").symlink_to("/dev/full")
    work = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"
    result = profgen.run("record", "-o", "a.folded", "sh", "-c", work)
    assert result.status == FAILURE and "No space left" in result.errors
    Path("a.folded").unlink()
    follow(profgen, result.errors)
    assert "sh;" in Path("a.folded").read_text()


def test_an_option_that_counts_cannot_serve_is_named(profgen, visits):
    options = ("--group-by", "thread", "-o", "/dev/full", "--format=report")
    errors = profgen.run(*options, feed=visits.stream()).errors
    assert "cannot serve --group-by thread" in errors
    assert b"alpha" in follow(profgen, errors.replace("/dev/full", "-")).stdout


def test_the_current_folder_is_the_second_choice(profgen, visits):
    result = profgen.run("--focus=absent", feed=visits.stream(), env={"TMPDIR": "/proc/none"})
    (counts,) = Path().glob("*.counts")
    assert f"saved in ./{counts}" in result.errors


def test_nothing_is_saved_of_a_file_or_of_no_samples(profgen, leaves, visits):
    empty = Recording()
    empty.start(leaves)
    assert profgen.run("--focus=absent").status == FAILURE
    assert profgen.run(feed=empty.stream()).status == FAILURE
    assert not saved()

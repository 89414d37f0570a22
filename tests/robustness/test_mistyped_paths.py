# SPDX-License-Identifier: GPL-2.0-only
"""A wrong name after -o or -i costs no file."""

import os
import shutil
from pathlib import Path

import pytest

from support.binary import PAGE, Binary
from support.commands import BUSY_SHELL, run
from support.product import USAGE
from support.programs import CLANG
from support.recording import UNMAPPED, Recording, record

FORMATS = ["text", "folded", "counts"]


def snapshot() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refuses(profgen, *arguments) -> str:
    before = snapshot()
    result = profgen.run(*arguments)
    assert result.status == USAGE, result.stderr
    assert snapshot() == before
    return result.errors


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("victim", ["app", "app.debug", "libtwin.so", "link", "other.data"])
def test_a_binary_or_a_recording_is_no_output(profgen, leaves, twin, form, victim):
    shutil.copy(leaves, "app")
    shutil.copy(twin, "libtwin.so")
    Path("link").symlink_to("app")
    recording = Recording()
    recording.start(Binary(Path("app").absolute())).visit("alpha", 3)
    shutil.copy(recording.write(), "other.data")
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    profgen.succeeds("-o", "saved.counts")
    for way in (), ("merge", "saved.counts"):
        assert f"{victim} would replace" in refuses(profgen, *way, f"--format={form}", "-o", victim)


def test_a_raw_profile_named_by_a_dash_is_no_output(profgen, leaves):
    Path("-").write_text("0\n0\n")
    arguments = ("--binary", leaves, "--unsymbolized-profile=-", "--format=text", "-o", "./-")
    assert "would replace the input" in refuses(profgen, *arguments)


@pytest.mark.parametrize("form", FORMATS)
def test_a_sampled_file_of_any_kind_is_no_output(profgen, leaves, visits, form):
    Path("code.dll").write_bytes(b"MZ" + bytes(PAGE))
    thread = visits.start(leaves)
    thread.mmap(Path("code.dll").absolute(), UNMAPPED, PAGE)
    thread.sample(UNMAPPED)
    visits.write()
    arguments = ("--binary", leaves, f"--format={form}", "-o", "code.dll")
    assert "code.dll would replace the input" in refuses(profgen, *arguments)


@pytest.mark.parametrize("part", ["data", "data.0", "data.999"])
def test_a_part_of_a_folder_is_no_output(profgen, make, part):
    record(make(f"{CLANG} spin.c", "spin"), "first", options="--threads")
    assert "a part of a recording" in refuses(profgen, "-o", f"perf.data/{part}")
    assert "a part of a recording" in refuses(profgen, "record", "-i", f"perf.data/{part}", "true")
    profgen.succeeds("-o", "perf.data/beside.folded")


def test_record_with_the_output_option_of_perf_record(profgen, visits):
    assert "-i a recording" in refuses(profgen, "record", "-o", "perf.data", "touch", "ran")


@pytest.mark.quick
def test_record_does_not_write_over_its_command(profgen, leaves):
    shutil.copy(leaves, "app")
    Path("job.sh").write_text("touch ran\n")
    assert "an ELF file" in refuses(profgen, "record", "-i", "app", "./app")
    assert "an ELF file" in refuses(profgen, "record", "-i", "app", "sh", "-c", "./app")
    assert "the command names" in refuses(profgen, "record", "-i", "job.sh", "sh", "job.sh")


def test_record_replaces_a_recording_and_keeps_any_other_file(profgen, visits):
    earlier = Path("perf.data").read_bytes()
    assert not profgen.succeeds("record", *BUSY_SHELL).warnings
    assert os.listdir() == ["perf.data"]
    assert Path("perf.data").read_bytes() != earlier

    for text, kept in ("one", "notes.old"), ("two", "notes.old1"):
        Path("notes").write_text(text)
        assert kept in profgen.succeeds("record", "-i", "notes", *BUSY_SHELL).warnings
        assert Path(kept).read_text() == text
        assert Path("notes").read_bytes().startswith(b"PERFILE2")
    assert Path("notes.old").read_text() == "one"

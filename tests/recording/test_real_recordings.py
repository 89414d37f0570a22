# SPDX-License-Identifier: GPL-2.0-only
"""Recordings by the real `perf record`. A timer decides the counts; perf script checks them."""

import collections
import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.profiles import hits
from support.programs import CLANG, LIBRARY
from support.recording import record, record_command

BY_IP = "--leading-ip-only"


@pytest.fixture
def spin(make, tmp_path):
    return Binary(Path(shutil.copy(make(f"{CLANG} spin.c", "spin"), tmp_path)))


def according_to_perf(*functions: str) -> dict[str, int]:
    samples = run("perf", "script", "-i", "perf.data", "-G", "-F", "ip,sym").stdout.splitlines()
    found = collections.Counter(sample.split()[-1] for sample in samples)
    assert all(found[function] > 5 for function in functions)
    return {function: found[function] for function in functions}


def assert_agrees(text: str, expected: dict[str, int]) -> None:
    """An inexact sample at the edge of a function may be credited to the code before it."""
    found = {name: count for name, count in hits(text).items() if name in expected or count > 2}
    assert found == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(
    "options", ["", "-z", "--threads", "--buildid-mmap", "--no-buildid", "--call-graph=dwarf,64"]
)
def test_ways_to_record_a_file(profgen, spin, options):
    record(spin, "first", "second", options=options)
    assert_agrees(profgen.text(spin, BY_IP), according_to_perf("first", "second"))


@pytest.mark.parametrize("options", ["", "-z", "--buildid-mmap"])
def test_a_live_pipe(profgen, spin, options):
    command = record_command(spin, "first", "second", options=options, output="-")
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as recorder,
        subprocess.Popen(
            ["tee", "perf.data"], stdin=recorder.stdout, stdout=subprocess.PIPE
        ) as tee,
    ):
        text = profgen.text(spin, BY_IP, "-i", "-", stdin=tee.stdout)
    assert_agrees(text, according_to_perf("first", "second"))
    assert profgen.text(spin, BY_IP, "-i", "perf.data") == text


@pytest.mark.quick
def test_two_events(profgen, spin):
    record(spin, "first", options="-e task-clock/period=500000/u")
    assert "task-clock" in profgen.fails(spin, BY_IP)
    each = [hits(profgen.text(spin, BY_IP, f"--perf-event={e}-clock")) for e in ("cpu", "task")]
    assert each[0]["first"] < each[1]["first"]
    total = according_to_perf("first")["first"]
    assert each[0]["first"] + each[1]["first"] == pytest.approx(total, abs=4)


@pytest.mark.quick
def test_fork_and_exec(profgen, spin, make):
    other = make(f"{CLANG} -Dfirst=third -Dsecond=fourth spin.c", "other")
    record(spin, "first", "fork", "second", "exec", other, "first", "exec", spin, "second")
    assert_agrees(profgen.text(spin, BY_IP), according_to_perf("first", "second"))
    assert_agrees(profgen.text(other, BY_IP), according_to_perf("third"))


def test_libraries_loaded_at_one_address_in_turn(profgen, spin, make):
    old, new = (make(f"{CLANG} {LIBRARY} -Dfirst={n} spin.c", f"{n}.so") for n in ("old", "new"))
    addresses = record(spin, "load", old, "load", new, "load", old).split()
    assert len(set(addresses)) == 1
    assert_agrees(profgen.text(old, BY_IP), according_to_perf("old"))
    assert_agrees(profgen.text(new, BY_IP), according_to_perf("new"))


def test_run_through_a_symlink(profgen, spin):
    Path("link").symlink_to(spin)
    record("./link", "first")
    assert_agrees(profgen.text("link", BY_IP), according_to_perf("first"))


def test_renamed_since(profgen, spin):
    record(spin, "first", options="--no-buildid-cache")
    expected = according_to_perf("first")
    spin.path.rename("renamed")
    assert_agrees(profgen.text("renamed", BY_IP), expected)


def test_deleted_since_and_found_in_the_build_id_cache(profgen, spin):
    record(spin, "first")
    expected = according_to_perf("first")
    spin.path.unlink()
    assert_agrees(profgen.text(spin, BY_IP), expected)
    profgen.succeeds(BY_IP, "--format=text", "-o", "unnamed.prof")
    assert_agrees(Path("unnamed.prof").read_text(), expected)


def test_deleted_since_and_found_nowhere(profgen, spin):
    record(spin, "first", options="--no-buildid-cache")
    spin.path.unlink()
    assert str(spin) in profgen.fails(spin, BY_IP)


@pytest.mark.parametrize("options", ["", "--buildid-mmap"])
def test_rebuilt_since(profgen, spin, leaves, options):
    record(spin, "first", options=options)
    recorded_id = spin.build_id
    spin.path.unlink()
    shutil.copy(leaves, spin)
    error = profgen.fails(spin, BY_IP)
    assert recorded_id in error
    assert leaves.build_id in error


def test_a_rebuild_is_told_of_when_the_cache_has_the_build_that_ran(profgen, spin, leaves):
    record(spin, "first")
    expected = according_to_perf("first")
    assert not profgen.succeeds(BY_IP, *profgen.TEXT).warnings
    spin.path.unlink()
    shutil.copy(leaves, spin)
    assert f"{spin} was rebuilt" in profgen.succeeds(BY_IP, *profgen.TEXT).warnings
    assert_agrees(profgen.OUTPUT.read_text(), expected)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld-22", "mold"])
@pytest.mark.parametrize(("page", "padding"), [(1 << 16, 1), (1 << 21, 300_000)])
def test_segments_aligned_beyond_the_page(profgen, make, tmp_path_factory, linker, page, padding):
    """Small segments share one aligned block of the file; padding puts the code far into it."""
    data = tmp_path_factory.mktemp("source") / "data.c"
    data.write_text(f"const char padding[{padding}] = {{ 1 }};\n")
    spin = make(f"{CLANG} -fuse-ld={linker} -Wl,-z,max-page-size={page} spin.c {data}")
    record(spin, "first", "second")
    assert_agrees(profgen.text(spin, BY_IP), according_to_perf("first", "second"))


def test_one_recording_of_stack_copies_serves_a_compiler_and_a_viewer(profgen, spin):
    record(spin, "first", options="--call-graph=dwarf")
    text = profgen.text(spin, "--next", "-o", "out.folded", "--next", "-o", "out.pb.gz")
    assert next(iter(hits(text))) == "first"
    assert ";main;first;spin " in Path("out.folded").read_text()
    assert b"__libc_start_main" in gzip.decompress(Path("out.pb.gz").read_bytes())


def test_inline_frames_need_no_helper_program_and_no_temporary_file(profgen, spin):
    record(spin, "first", options="--call-graph=dwarf")
    Path("bin").mkdir()
    Path("bin/perf").symlink_to(shutil.which("perf"))
    for helper in "addr2line", "llvm-addr2line", "llvm-symbolizer", "objdump":
        Path("bin", helper).write_text("#!/bin/sh\necho >called\n")
        Path("bin", helper).chmod(0o755)
    bare = {"PATH": str(Path("bin").absolute()), "TMPDIR": "/nonexistent"}
    assert b";main;first;spin " in profgen.succeeds("--format=folded", env=bare).stdout
    assert not Path("called").exists()

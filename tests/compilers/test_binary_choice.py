# SPDX-License-Identifier: GPL-2.0-only
"""Which recorded object a profile is of."""

import shutil
from pathlib import Path

import pytest

from support.binary import Binary
from support.profiles import heads
from support.programs import CLANG
from support.recording import Recording

ANONYMOUS = f"{CLANG} -Wl,--build-id=none leaves.c"


def install(binary: Binary, path: str) -> Binary:
    Path(path).parent.mkdir(exist_ok=True)
    return Binary(Path(shutil.copy(binary, path)).absolute())


@pytest.mark.quick
def test_the_build_id_tells_apart_binaries_of_one_name(profgen, leaves, twin):
    first, second = install(leaves, "a/app"), install(twin, "b/app")
    recording = Recording()
    recording.start(first).visit("alpha", 1)
    recording.start(second).visit("two", 2)
    recording.write()
    assert heads(profgen.text(first)) == {"alpha": 1}
    assert heads(profgen.text(second)) == {"two": 2}


def test_a_recording_from_another_machine(profgen, leaves):
    recording = Recording()
    recording.start(install(leaves, "remote/server")).visit("alpha")
    recording.write()
    shutil.rmtree("remote")
    assert heads(profgen.text(leaves)) == {"alpha": 1}


@pytest.mark.parametrize("size", [8, 16, 32])
def test_build_ids_of_other_sizes(profgen, make, size):
    binary = make(f"{CLANG} -Wl,--build-id=0x{bytes(range(1, size + 1)).hex()} leaves.c")
    recording = Recording()
    recording.start(install(binary, "remote/server")).visit("alpha")
    recording.write()
    assert heads(profgen.text(binary)) == {"alpha": 1}


@pytest.mark.quick
def test_without_a_build_id_the_path_decides_and_then_the_name(profgen, make):
    binary = make(ANONYMOUS)
    recording = Recording()
    recording.start(install(binary, "a/app")).visit("alpha")
    recording.write("one.data")
    recording.start(install(binary, "b/app")).visit("beta")
    recording.write()
    assert heads(profgen.text("a/app")) == {"alpha": 1}
    assert heads(profgen.text(binary, "-i", "one.data")) == {"alpha": 1}


def test_a_rebuilt_binary_is_diagnosed_before_its_lack_of_debug_info(profgen, make, leaves, visits):
    rebuilt = make(f"{CLANG} -O1 -g0 leaves.c", "leaves")
    error = profgen.fails(rebuilt)
    assert leaves.build_id in error
    assert rebuilt.build_id in error


@pytest.mark.parametrize("flags", ["", "-g0"])
def test_a_binary_without_samples_lists_the_objects_with_some(profgen, make, leaves, twin, flags):
    idle = make(f"{CLANG} {flags} loops.c")
    recording = Recording()
    recording.start(idle)
    recording.start(leaves).visit("alpha", 3)
    recording.start(twin).visit("one", 1)
    recording.write()

    error = profgen.fails(idle)
    assert "no samples" in error
    assert error.index(str(leaves)) < error.index(str(twin))


def test_left_out_it_is_the_program_even_if_a_library_is_hotter(profgen, leaves, twin):
    recording = Recording()
    thread = recording.start(leaves, comm="leaves")
    thread.visit("alpha", 1)
    thread.visit("one", 9, thread.load(twin, 0x7F00_0000_0000))
    recording.write()

    profgen.succeeds(*profgen.TEXT)
    assert heads(profgen.OUTPUT.read_text()) == {"alpha": 1}


def test_left_out_among_several_programs_it_lists_their_shares(profgen, make, leaves):
    other = make(f"{CLANG} -O1 leaves.c", "other")
    recording = Recording()
    recording.start(leaves, comm="leaves").visit("alpha", 3)
    recording.start(other, comm="other").visit("alpha", 2)
    recording.write()

    lines = profgen.command_fails(profgen.build.driver, *profgen.TEXT).splitlines()
    assert any(str(leaves) in line and "60" in line for line in lines)
    assert any(str(other) in line and "40" in line for line in lines)


@pytest.mark.parametrize("kind", ["missing", "folder", "empty", "script", "cut"])
def test_a_file_that_is_no_binary(profgen, leaves, visits, kind):
    contents = {"empty": b"", "script": b"#!/bin/sh\n", "cut": leaves.path.read_bytes()[:5000]}
    if kind == "folder":
        Path("suspect").mkdir()
    elif kind in contents:
        Path("suspect").write_bytes(contents[kind])
    assert "suspect" in profgen.fails("suspect")


def test_left_out_with_all_the_work_in_a_library_it_names_that(profgen, leaves, twin):
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("one", 9, thread.load(twin, 0x7F00_0000_0000))
    recording.write()

    error = profgen.command_fails(profgen.build.driver, *profgen.TEXT)
    assert "no sample is in a program's own code" in error
    assert f"100.0%  {twin}" in error

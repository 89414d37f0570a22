# SPDX-License-Identifier: GPL-2.0-only
"""Files and streams, whole and damaged."""

import os
import re
import struct
import threading
from pathlib import Path

import pytest

import perfdata
from support.binary import PAGE
from support.profiles import heads
from support.programs import CLANG
from support.recording import Recording, record
from support.walks import wander

VISITS = {"alpha": 3, "beta": 2}


def data_extent(content: bytes) -> range:
    start, size = struct.unpack_from("<QQ", content, 40)
    return range(start, start + size)


def test_a_stream_gives_the_profile_of_the_file(profgen, mix):
    recording = wander(mix)
    recording.write("file.data")
    Path("stream.data").write_bytes(recording.stream())
    expected = profgen.text(mix, "-i", "file.data")

    assert profgen.text(mix, "-i", "-", feed=recording.stream()) == expected
    assert profgen.text(mix, "--perfdata=stream.data") == expected
    assert profgen.text(mix, feed=recording.stream()) == expected
    with open("stream.data", "rb") as stream:
        assert profgen.text(mix, "-i", "-", stdin=stream) == expected


def test_a_named_pipe(profgen, leaves, visits):
    os.mkfifo("fifo")
    threading.Thread(target=Path("fifo").write_bytes, args=[visits.stream()], daemon=True).start()
    assert heads(profgen.text(leaves, "-i", "fifo")) == VISITS


def test_a_file_without_build_ids(profgen, leaves, visits):
    visits.write(build_ids=False)
    assert heads(profgen.text(leaves)) == VISITS


CUTS = {
    "to-nothing": lambda content: 0,
    "in-the-header": lambda content: 50,
    "in-the-attributes": lambda content: data_extent(content).start - 20,
    "in-the-data": lambda content: data_extent(content).stop - 1001,
    "at-a-page-boundary": lambda content: 2 * PAGE,
    "after-the-data": lambda content: data_extent(content).stop,
    "in-the-feature-table": lambda content: data_extent(content).stop + 20,
    "by-one-byte": lambda content: len(content) - 1,
}


@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
def test_a_cut_file(profgen, mix, cut):
    path = wander(mix, samples=50).write()
    os.truncate(path, cut(path.read_bytes()))
    assert re.search(r"perf\.data.* (cut|empty)", profgen.fails(mix))


@pytest.mark.parametrize("cut", ["in-the-data", "at-a-page-boundary", "by-one-byte"])
def test_a_cut_file_without_the_driver(profgen, mix, cut):
    path = wander(mix, samples=50).write()
    os.truncate(path, CUTS[cut](path.read_bytes()))
    command = profgen.dlfilter("--binary", mix, *profgen.TEXT, perf=("-i", path))
    assert "perf.data" in profgen.command_fails(*command, status=None)


@pytest.mark.parametrize("length", [0, 10, 40, -1, -60, -100])
def test_a_cut_stream(profgen, leaves, visits, length):
    error = profgen.fails(leaves, "-i", "-", feed=visits.stream()[:length])
    assert ("cut" if length else "empty") in error


@pytest.mark.parametrize("which", [0, -1], ids=["first", "last"])
def test_a_folder_that_lacks_a_part(profgen, make, which):
    spin = make(f"{CLANG} spin.c", "spin")
    record(spin, "first", options="--threads")
    assert "first" in profgen.text(spin)
    part = sorted(Path("perf.data").glob("data.*"), key=lambda path: int(path.suffix[1:]))[which]
    part.unlink()
    assert f"{part} is missing" in profgen.fails(spin)
    command = profgen.dlfilter(*profgen.TEXT, perf=("-i", "perf.data"))
    assert f"{part} is missing" in profgen.command_fails(*command, status=None)


def test_a_file_whose_recorder_was_killed(profgen, leaves, visits):
    content = bytearray(Path("perf.data").read_bytes())
    end = data_extent(content).stop
    struct.pack_into("<Q", content, 48, 0)
    Path("perf.data").write_bytes(content[:end])
    assert "perf.data" in profgen.fails(leaves)


DAMAGE = {
    "size-zero": struct.pack("<IHH", 9, 2, 0),
    "sample-too-short": perfdata.record(9, 2, struct.pack("<QQ", 1, 0)),
    "endless-branch-stack": perfdata.record(9, 2, struct.pack("<6Q", 1, 0, 0, 2 * 10**9, 1, 2**40)),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_corrupt_record_after_good_ones(profgen, leaves, visits, damage):
    visits.records += [perfdata.record(perfdata.RECORD_FINISHED_ROUND)] * 2
    visits.records += [damage, visits.records[-3]]
    visits.write()
    assert "corrupt" in profgen.fails(leaves)
    assert "corrupt" in profgen.fails(leaves, "-i", "-", feed=visits.stream())
    command = profgen.dlfilter("--binary", leaves, *profgen.TEXT, perf=("-i", "perf.data"))
    assert "corrupt" in profgen.command_fails(*command, status=None)


def test_a_file_from_a_newer_perf(profgen, leaves, visits):
    content = bytearray(Path("perf.data").read_bytes())
    (attributes,) = struct.unpack_from("<Q", content, 24)
    struct.pack_into("<I", content, attributes + 4, 1024)
    Path("perf.data").write_bytes(content)
    assert "newer" in profgen.fails(leaves)


def test_a_file_that_is_no_recording(profgen, leaves):
    assert "perf.data" in profgen.fails(leaves)
    assert str(leaves) in profgen.fails(leaves, "-i", leaves)


def test_a_recording_without_samples(profgen, leaves):
    recording = Recording()
    recording.start(leaves)
    recording.write()
    assert "no samples" in profgen.fails(leaves)


def test_a_filter_that_leaves_no_samples(profgen, leaves, visits):
    assert "--pid" in profgen.fails(leaves, "--pid=1")


def test_samples_that_leave_the_profile_empty(profgen, leaves):
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("_start")
    recording.write()
    assert "empty" in profgen.fails(leaves)


def test_without_perf(profgen, leaves, visits):
    assert "cannot run perf" in profgen.fails(leaves, env={"PATH": "/nonexistent"})

# SPDX-License-Identifier: GPL-2.0-only
"""Files and streams, whole and damaged."""

import gzip
import os
import re
import shutil
import struct
import threading
from pathlib import Path

import pytest

import perfdata
from support.binary import PAGE
from support.commands import run
from support.product import USAGE
from support.profiles import heads
from support.programs import CLANG
from support.recording import Recording, record, record_command
from support.walks import wander

VISITS = {"alpha": 3, "beta": 2}


def data_extent(content: bytes) -> range:
    start, size = struct.unpack_from("<QQ", content, 40)
    return range(start, start + size)


@pytest.mark.quick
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


@pytest.mark.quick
def test_a_file_on_standard_input(profgen, leaves, visits, tmp_path_factory):
    content = Path("perf.data").read_bytes()
    Path("perf.data").rename("moved")
    scratch = tmp_path_factory.mktemp("scratch")
    assert heads(profgen.text(leaves, feed=content, env={"TMPDIR": str(scratch)})) == VISITS
    assert not list(scratch.iterdir())
    assert "standard input is cut short" in profgen.fails(leaves, feed=content[:-1])
    assert "$TMPDIR" in profgen.fails(leaves, feed=content, env={"TMPDIR": "absent"})
    assert "is not a recording" in profgen.fails(leaves, feed=gzip.compress(content))
    with open("moved", "rb") as file:
        uncopied = profgen.text(leaves, "-i", "-", stdin=file, env={"TMPDIR": "absent"})
    assert heads(uncopied) == VISITS


def test_another_recording_that_is_open(profgen, leaves, visits):
    Path("other").write_bytes(Path("perf.data").read_bytes()[:-1])
    Path("stream").write_bytes(visits.stream())
    arguments = ("--binary", leaves, *profgen.TEXT)
    holding = ("bash", "-c", 'exec "$@" 200<other', "-")
    for command, feed in [
        ((profgen.build.driver, *arguments), None),
        ((profgen.build.driver, *arguments), visits.stream()),
        (profgen.dlfilter(*arguments, "--perfdata=perf.data"), None),
        (profgen.dlfilter(*arguments, perf=("-i", "-")), visits.stream()),
        (("sh", "-c", '"$@" <stream', "-", *profgen.dlfilter(*arguments, perf=("-i", "-"))), None),
    ]:
        profgen.OUTPUT.unlink(missing_ok=True)
        result = profgen.command(*holding, *command, feed=feed)
        assert result.status == 0, result.stderr
        assert "perf's files" not in result.warnings
        assert heads(profgen.OUTPUT.read_text()) == VISITS

    shutil.copy("perf.data", "other")
    command = profgen.dlfilter(*arguments, "--perfdata=other")
    assert "another recording" in profgen.command_fails(*holding, *command, status=USAGE)


def test_the_file_of_another_user(profgen, leaves, visits):
    """To give a file away takes root, if only that of a user namespace."""
    way = () if os.geteuid() == 0 else ("unshare", "--map-root-user", "--map-auto")
    run(*way, "chown", "12345", "perf.data")
    errors = profgen.fails(leaves)
    assert "another user" in errors
    assert "corrupt" not in errors
    assert heads(profgen.text(leaves, "-f")) == VISITS


@pytest.mark.parametrize("option", ["--time=abc", "--time=5,1", "--cpu=0", "--itrace=?"])
def test_a_value_that_perf_refuses(profgen, leaves, visits, option):
    for feed in None, visits.stream():
        errors = profgen.fails(leaves, option, feed=feed)
        assert f"{option}: it takes" in errors
        assert "corrupt" not in errors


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
    profgen.OUTPUT.write_text("earlier")
    result = profgen.command(*command)
    assert result.status > 0
    assert profgen.OUTPUT.read_text() == "earlier"
    # perf 7 refuses the file before it reads a record.
    assert "perf.data" in result.errors or "incompatible file format" in result.stderr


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


def test_a_folder_with_a_copy_of_a_part(profgen, make):
    record(make(f"{CLANG} spin.c", "spin"), "first", options="--threads")
    shutil.copy("perf.data/data.0", "perf.data/data.0.bak")
    assert "data.0.bak as a part" in profgen.succeeds().warnings


def test_a_file_whose_recorder_was_killed(profgen, leaves, visits):
    content = bytearray(Path("perf.data").read_bytes())
    end = data_extent(content).stop
    struct.pack_into("<Q", content, 48, 0)
    Path("perf.data").write_bytes(content[:end])
    assert "perf.data" in profgen.fails(leaves)


DAMAGE = {
    "unknown-type": perfdata.record(200, 0, bytes(8)),
    "unknown-to-the-kernel": perfdata.record(60, 0, bytes(40)),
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


def test_a_record_of_unknown_type_in_a_folder(profgen, make):
    spin = make(f"{CLANG} spin.c", "spin")
    record(spin, "first", options="--threads")
    part = max(Path("perf.data").glob("data.*"), key=lambda path: path.stat().st_size)
    part.write_bytes(part.read_bytes() + DAMAGE["unknown-type"] + part.read_bytes())
    assert "newer perf" in profgen.fails(spin)


def test_a_record_of_unknown_type_inside_a_compressed_one(profgen, make):
    def add(inner: bytes) -> None:
        """A zstd frame of one raw block, so that it needs no compressor."""
        block = (len(inner) << 3 | 1).to_bytes(3, "little")
        frame = b"\x28\xb5\x2f\xfd\x20" + bytes([len(inner)]) + block + inner
        Path("perf.data").write_bytes(start + perfdata.record(compressed, 0, frame) + rest)

    compressed = 81
    spin = make(f"{CLANG} spin.c", "spin")
    command = record_command(spin, "first", options="-z", output="-")
    run("sh", "-c", '"$@" >stream', "-", *command)
    stream = Path("stream").read_bytes()
    at = 16
    while (header := struct.unpack_from("<IHH", stream, at))[0] not in (compressed, compressed + 2):
        at += header[2]
    start, rest = stream[:at], stream[at:]

    add(perfdata.record(perfdata.RECORD_FINISHED_ROUND))
    assert "first" in profgen.text(spin)
    add(DAMAGE["unknown-type"])
    assert "newer perf" in profgen.fails(spin)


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


def wrapped_perf(code: str) -> dict[str, str]:
    path = Path("wrapper").absolute()
    path.write_text(f"#!/bin/bash\n{code}\n")
    path.chmod(0o755)
    return {"PERF": str(path)}


def test_success_needs_the_word_of_the_plugin(profgen, leaves, visits):
    assert "without running the plugin" in profgen.fails(leaves, env={"PERF": "true"})
    assert "status 1" in profgen.fails(leaves, env={"PERF": "false"})
    hides_failure = wrapped_perf('perf "$@"; exit 0')
    assert "--pid" in profgen.fails(leaves, "--pid=1", env=hides_failure)
    assert heads(profgen.text(leaves, env=hides_failure)) == VISITS


def test_a_perf_behind_a_wrapper_that_closes_descriptors(profgen, leaves, visits):
    """sudo does."""
    env = wrapped_perf('for fd in {3..50}; do exec {fd}>&-; done; exec perf "$@"')
    assert heads(profgen.text(leaves, env=env)) == VISITS
    assert heads(profgen.text(leaves, env=env, feed=visits.stream())) == VISITS


def test_a_refusal_by_perf_without_the_driver(profgen, visits):
    command = profgen.dlfilter(*profgen.TEXT, perf=("--pid=app",))
    assert "nothing was written" in profgen.command_fails(*command, status=None)


def test_our_own_refusal_is_not_blamed_on_a_record(profgen, visits):
    visits.records += [perfdata.record(perfdata.RECORD_FINISHED_ROUND)] * 2
    visits.write()
    result = profgen.run("--filter=fd>2")
    assert "tracepoint" in result.errors
    assert result.stderr == result.errors

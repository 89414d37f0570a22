# SPDX-License-Identifier: GPL-2.0-only
"""Names from a recording or a binary are data, never commands or profile syntax."""

import os
import shutil
from pathlib import Path

import pytest

from support import peers
from support.binary import Binary
from support.profiles import heads
from support.recording import Image, Recording

ESCAPES = "\x1b[2J\x07\r\nperf-profgen: forged"


def assert_harmless(message: str) -> None:
    assert message
    assert not set(message) & set("\x1b\x07\r")
    assert "\nperf-profgen: forged" not in message


@pytest.mark.parametrize(
    "name", ["a b'c\"d", "$(touch ran);`touch ran`", "%s%n%999d", "*,=\\", "é\udcff", ESCAPES]
)
def test_file_names(profgen, leaves, name):
    binary = Binary(Path(shutil.copy(leaves, f"{name}.bin")).absolute())
    recording = Recording()
    recording.start(binary, comm=name[:12]).visit("alpha")
    recording.write(f"{name}.data")

    files = ("--binary", binary, "-i", f"{name}.data", "-o", f"{name}.prof")
    assert_harmless(profgen.succeeds(*files, "--format=text").stderr)
    assert heads(Path(f"{name}.prof").read_text()) == {"alpha": 1}
    assert len(os.listdir()) == 3


@pytest.mark.quick
def test_names_in_lists_of_events_and_objects(profgen, leaves):
    recording = Recording(f"first{ESCAPES}", "second%s%n")
    thread = recording.start(leaves)
    thread.mmap(f"/lib/{ESCAPES}.so", 0x10000, 0x1000)
    for event in recording.events:
        thread.sample(0x10000, [(0x10010, 0x10000)] * 2, event=event)
    recording.write()

    for options, listed in (([], "second%s%n"), (["--perf-event=second%s%n"], "/lib/")):
        result = profgen.run("--binary", leaves, *profgen.TEXT, *options)
        assert listed in result.errors
        assert_harmless(result.stderr)


def with_alpha_named(leaves: Binary, name: bytes) -> Binary:
    assert len(name) == len(b"alpha")
    binary = Binary(Path("app").absolute())
    binary.path.write_bytes(leaves.path.read_bytes().replace(b"alpha\0", name + b"\0"))
    recording = Recording()
    thread = recording.start(binary)
    thread.visit("beta", 2)
    thread.visit("alpha", 3, Image(leaves, thread.program.bias))
    recording.write()
    return binary


@pytest.mark.parametrize("name", [b"a b:c", b"%s%n;", b"\xc3\xa9<&>"])
def test_odd_function_names_pass_unchanged(profgen, leaves, name):
    binary = with_alpha_named(leaves, name)
    text = profgen.text(binary)
    assert heads(text) == {os.fsdecode(name): 3, "beta": 2}
    assert text == peers.expected(binary)


@pytest.mark.parametrize("name", [b"a\nb:1", b" 1: 9", b"#note", b"[a:1]", b"a\xff\x1b[m"])
def test_a_function_name_cannot_forge_or_break_a_text_profile(profgen, leaves, name):
    """Text has no quoting, so the name is escaped there. Extbinary holds it as it is."""
    binary = with_alpha_named(leaves, name)
    assert_harmless(profgen.text(binary))
    assert sorted(heads(peers.as_text(profgen.OUTPUT)).values()) == [2, 3]

    profgen.succeeds("--binary", binary, "-o", "binary.prof")
    assert f"Function: {os.fsdecode(name)}: " in peers.show("binary.prof")

# SPDX-License-Identifier: GPL-2.0-only
"""The advice that comes with a view must suit the recording, and work when it is followed."""

import re
import shutil
from pathlib import Path

import pytest

from support.commands import run
from support.programs import FRAMES, GCC
from support.recording import record
from support.views import folded, start


@pytest.mark.quick
def test_a_larger_copy_is_advised_only_where_there_is_one(profgen, make):
    program = make(f"{GCC} misleading.c")
    record(program, options="--call-graph dwarf")
    assert "record with a larger size, up to --call-graph dwarf,65528" in profgen.succeeds().stderr

    record(program, options="--call-graph dwarf,65528 -c 4000000")
    advice = profgen.succeeds().warnings
    assert "larger" not in advice and "-fno-omit-frame-pointer" in advice

    record(make(f"{GCC} {FRAMES} misleading.c"), options="-g")
    assert any(re.search(";main;.*spin$", stack) for stack in folded(profgen))


def test_a_chain_through_data_is_not_blamed_on_the_limit(profgen, make):
    record(make(f"{GCC} misleading.c"), "list", options="-g")
    account = profgen.succeeds("--format=folded").stderr
    assert "perf_event_max_stack" not in account
    assert re.search("no known caller.*--call-graph dwarf", account)


def test_java_takes_the_flags_for_its_map(profgen, leaves):
    thread = start(leaves)
    thread.mmap("//anon", 0x7F00_0000_0000, 4096)
    thread.sample(0x7F00_0000_0010)
    thread.recording.write()
    flags = re.search(r"java (-XX.*?)\)", profgen.succeeds().stderr)[1].split()

    script = 'echo $$; exec java "$@" -version'
    written = Path(f"/tmp/perf-{run('sh', '-c', script, 'sh', *flags).stdout.strip()}.map")
    shutil.move(written, "map")
    assert "Interpreter" in Path("map").read_text()

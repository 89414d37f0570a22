# SPDX-License-Identifier: GPL-2.0-only
"""The names of generated code, from the map that its runtime writes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.recording import FINISHED_ROUND, Recording, Thread
from support.views import folded

CODE = 0x7F12_3456_0000


@pytest.fixture
def jit_map():
    path = Path(f"/tmp/perf-{os.getpid()}.map")
    yield path
    path.unlink(missing_ok=True)


def running(leaves, memory: str) -> Thread:
    thread = Thread(Recording("cycles", lbr=False, chain=True), os.getpid(), os.getpid())
    thread.exec(leaves)
    thread.mmap(memory, CODE, 0x1000)
    return thread


@pytest.mark.parametrize("memory", ["//anon", "/memfd:doublemapper (deleted)"])
def test_the_last_line_for_an_address_wins(profgen, leaves, jit_map, memory):
    thread = running(leaves, memory)
    for offset in (0x08, 0x10, 0x2F, 0x30):
        thread.sample(CODE + offset, callers=[CODE + 0x81])
    thread.recording.write()
    lines = [(0, 0x40, "old"), (0x10, 0x20, "between"), (0x10, 0x20, "new"), (0x80, 1, "caller")]
    jit_map.write_text("\n".join(f"{CODE + at:#x} {size:x} {name}" for at, size, name in lines))

    assert folded(profgen) == {"app;caller;old": 2, "app;caller;new": 2}


@pytest.mark.quick
def test_the_map_of_a_stream_is_read_at_its_end(profgen, leaves, jit_map):
    thread = running(leaves, "//anon")
    thread.sample(CODE + 0x100)
    for _ in range(200):
        thread.sample(CODE, times=500)
        thread.recording.records.append(FINISHED_ROUND)
    jit_map.write_text(f"{CODE:x} 200 of an earlier process\n")
    command = (profgen.build.driver, "--format=folded", "--weight=samples")
    driver = profgen.start(*command, stdin=subprocess.PIPE)
    # No pipe holds this much, so perf has passed the first sample.
    driver.stdin.write(thread.recording.stream())
    driver.stdin.flush()
    jit_map.write_text(f"{CODE:x} 20 late\n")

    stacks = profgen.finish(driver).stdout.decode().splitlines()
    assert stacks == ["app;late 100000", f"app;{jit_map.name}+{CODE + 0x100:#x} 1"]


@pytest.mark.parametrize("memfd", [[], ["code"]])
def test_record_of_a_runtime_that_writes_its_map_at_exit(profgen, make, memfd):
    program = make("gcc -O1 -fno-stack-protector late_map.c")
    result = profgen.succeeds("record", "-o", "a.folded", program, *memfd)
    Path(f"/tmp/perf-{int(result.stdout)}.map").unlink()
    lines = Path("a.folded").read_text().splitlines()
    assert re.search(r";generated \d+$", max(lines, key=lambda line: int(line.split()[-1])))


def test_a_program_in_a_memfd_stays_a_file(profgen, leaves):
    recording = Recording("cycles", lbr=False)
    thread = Thread(recording, os.getpid(), os.getpid())
    thread.rename("app")
    segment = leaves.code_segments[0]
    thread.mmap("/memfd:app (deleted)", CODE, segment.size, segment.offset & -0x1000)
    thread.sample(CODE + leaves.functions["alpha"].start - (segment.address & -0x1000))
    recording.write(build_ids=False)
    assert folded(profgen, "--binary", leaves) == {"app;alpha": 1}

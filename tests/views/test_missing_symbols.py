# SPDX-License-Identifier: GPL-2.0-only
"""Another machine's kernel and generated code get no wrong names, and a note says why."""

import os
import re
from pathlib import Path

import pytest

from support.commands import run
from support.recording import MISC_KERNEL, Recording, Thread


def host_addresses(*names: str) -> list[int]:
    symbols = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    return [next(int(s[0], 16) for s in symbols if s[2] == name) for name in names]


def kernel_symbols(profgen, *options: str, **how) -> tuple[list[str], str]:
    result = profgen.succeeds(*options, **how)
    rows = [row.split("[k] ")[1] for row in result.stdout.decode().split("\n") if "[k] " in row]
    assert rows
    return [row for row in rows if not row.startswith("0x")], result.stderr


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_another_machines_kernel_gets_no_names_from_this_one(profgen, output):
    command = f"perf record -q -B --no-bpf-event -e cpu-clock:k -o {output}"
    run("sh", "-c", f"{command} dd if=/dev/zero of=/dev/null bs=1M count=2000 status=none >stream")
    data = Path("stream" if output == "-" else output).read_bytes()
    release = os.uname().release.encode()
    for name, bytes_ in ("own", data), ("other", data.replace(release, b"0" + release[1:])):
        Path(name).write_bytes(bytes_)
        how = {"feed": bytes_} if output == "-" else {}
        names, account = kernel_symbols(profgen, "-i", "-" if how else name, **how)
        assert bool(names) == (name == "own")
        assert ("no names for [kernel.kallsyms]" in account) == (name == "other")


@pytest.mark.quick
def test_another_build_of_the_kernel_gets_no_names_from_this_one(profgen):
    text, schedule = host_addresses("_text", "schedule")
    recording = Recording("cycles", lbr=False)
    recording.map_kernel("[kernel.kallsyms]_text", text, 1 << 28, text, "ab" * 20)
    Thread(recording, 0, 0).sample(schedule + 1, mode=MISC_KERNEL)
    # For a file whose events leave out the kernel, perf would load no symbols at all.
    assert kernel_symbols(profgen, feed=recording.stream())[0] == []


@pytest.mark.parametrize("output", ["a.svg", "a.counts"])
def test_a_missing_map_of_generated_code_is_noted(profgen, leaves, output):
    recording = Recording("cycles", lbr=False)
    pid = 5_000_000 + os.getpid()
    thread = Thread(recording, pid, pid)
    thread.exec(leaves)
    thread.mmap("//anon", 0x10000, 0x1000)
    thread.sample(0x10010)
    recording.write()
    path = Path(f"/tmp/perf-{pid}.map")
    assert f"no names for {path}: it is missing" in profgen.succeeds("-o", output).stderr
    try:
        path.write_text("10000 100 compiled\n")
        assert "no names" not in profgen.succeeds("-o", output).stderr
    finally:
        path.unlink()


@pytest.mark.parametrize("output", ["a.svg", "a.counts"])
def test_a_kernel_whose_addresses_are_hidden_is_noted(profgen, output):
    """An ordinary user's recording has 0 for the kernel's start."""
    recording = Recording("cycles", lbr=False)
    recording.map_kernel("[kernel.kallsyms]_text", 0, 0)
    Thread(recording, 0, 0).sample(0xFFFF_F000_0000_0000, mode=MISC_KERNEL)
    recording.write()
    assert "perf has no symbols of the recorded kernel" in profgen.succeeds("-o", output).stderr


def test_a_sample_that_skids_into_a_kernel_that_was_not_recorded(profgen):
    recording = Recording("cycles:u", lbr=False)
    Thread(recording, 0, 0).sample(0xFFFF_F000_0000_0000, mode=MISC_KERNEL)
    recording.write()
    account = profgen.succeeds().stderr
    assert "record as root" in account
    assert "vmlinux" not in account


def test_the_hottest_of_many_missing_binaries_are_the_ones_listed(profgen):
    recording = Recording("cycles", lbr=False)
    thread = Thread(recording, 1, 1)
    for number in range(1, 13):
        thread.mmap(f"/gone/{number:02}", number << 16, 0x1000)
        thread.sample(number << 16, times=number)
    recording.write()
    account = profgen.succeeds().stderr
    assert re.findall(r"no names for /gone/(\d+)", account) == [f"{n:02}" for n in range(12, 2, -1)]
    assert "no names for 2 more" in account


def test_a_view_takes_no_names_from_the_event_of_another_output(profgen):
    """Only the cycles lie at the branch to which the miss is moved."""
    text, *branch = host_addresses("_text", "schedule", "vfs_read")
    recording = Recording("cycles", "branch-misses")
    recording.map_kernel("[kernel.kallsyms]_text", text, 1 << 28, text)
    thread = Thread(recording, 0, 0)
    thread.sample(branch[0], event="cycles", mode=MISC_KERNEL)
    thread.sample(
        branch[1], [branch], event="branch-misses", exact=False, missed=[branch], mode=MISC_KERNEL
    )
    stream = recording.stream()
    misses = ("--perf-event=branch-misses", "--format=folded")
    alone = profgen.succeeds(*misses, "-v", feed=stream)
    both = profgen.succeeds("--perf-event=cycles", "-o", "a.folded", "--next", *misses, feed=stream)
    assert "schedule" in Path("a.folded").read_text()
    assert "1 moved" in alone.stderr
    assert both.stdout == alone.stdout


@pytest.mark.parametrize("newer", [False, True])
def test_misses_in_generated_code_keep_their_names(profgen, leaves, newer):
    recording = Recording("branch-misses")
    pid = 5_000_000 + os.getpid()
    thread = Thread(recording, pid, pid)
    thread.exec(leaves)
    thread.mmap("//anon", 0x10000, 0x1000)
    alpha, missed = thread.program.address("alpha"), (0x10010, 0x10110)
    branches = [(alpha, 0x10118), (0x10114, alpha)] * newer + [missed]
    thread.sample(0x10120, branches, exact=False, missed=[missed], times=20)
    recording.write()
    path = Path(f"/tmp/perf-{pid}.map")
    try:
        path.write_text("10000 200 compiled\n")
        result = profgen.succeeds("--format=folded", "--weight=samples")
    finally:
        path.unlink()
    assert b"app;compiled " in result.stdout
    assert b"unknown" not in result.stdout
    assert "freeze" not in result.stderr

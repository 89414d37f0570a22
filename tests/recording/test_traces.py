# SPDX-License-Identifier: GPL-2.0-only
"""Branch stacks that perf makes from a hardware trace, here one of Intel PT."""

import shutil
import struct
from pathlib import Path

import pytest

import perfdata
from support.binary import Binary
from support.commands import run
from support.profiles import heads, hits
from support.recording import TAKEN, Recording, Thread

RECORD_AUXTRACE_INFO, RECORD_AUXTRACE = 70, 71
INTEL_PT = 1
RAW_PMU = 4  # the type of the event TAKEN, which stands in for the tracer
SYNCHRONIZE = b"\x02\x82" * 8 + b"\x99\x01" + b"\x02\x23"  # PSB, 64-bit mode, PSBEND
TIP, TIP_ENABLE, TIP_DISABLE = 0x0D, 0x11, 0x01


def packet(kind: int, ip: int) -> bytes:
    whole_address = 6 << 5
    return struct.pack("<BQ", kind | whole_address, ip)


def traced(binary) -> Thread:
    """A process in a recording with a trace that has no timestamps."""
    recording = Recording(TAKEN, "cycles:u", lbr=False)
    info = struct.pack("<II10Q", INTEL_PT, 0, RAW_PMU, *[0] * 9)
    recording.add(RECORD_AUXTRACE_INFO, 0, info)
    return recording.start(binary)


def write_laps(leaves) -> None:
    thread = traced(leaves)
    bias = thread.program.bias
    call = next(i for i in leaves.body("main") if i.is_call)
    # Only the returns need packets. Here beta returns to the call of alpha, so delta never runs.
    lap = packet(TIP, bias + call.address + call.size) + packet(TIP, bias + call.address)
    trace = SYNCHRONIZE + packet(TIP_ENABLE, thread.program.address("main")) + lap * 100
    trace += bytes([TIP_DISABLE])
    trace += bytes(-len(trace) % 8)
    header = struct.pack("<3QIIiI", len(trace), 0, 0, 0, thread.tid, -1, 0)
    thread.recording.records.append(perfdata.record(RECORD_AUXTRACE, 0, header) + trace)
    thread.recording.write()


@pytest.mark.quick
def test_samples_made_from_a_trace_are_exact(profgen, leaves):
    write_laps(leaves)
    options = ("--itrace=i7i", "--leading-ip-only", "--skip-symbolization")
    as_recorded = profgen.text(leaves, *options, "--skid=none")

    assert profgen.text(leaves, *options, "--event-kind=time") == as_recorded
    assert " exact, 0 moved, 0 left" in profgen.succeeds(*options, "-v").stderr


@pytest.mark.quick
def test_samples_made_from_a_trace_give_an_execution_profile(profgen, leaves):
    write_laps(leaves)

    done = profgen.succeeds("--binary", leaves, "--itrace=i20il16", "--format=text")
    entered = heads(done.stdout.decode())
    assert "estimated" not in done.stderr
    assert entered["alpha"] >= 95 and abs(entered["alpha"] - entered["beta"]) <= 2
    assert "delta" not in entered


def test_stacks_added_to_ordinary_samples_are_noticed(profgen, leaves):
    """With L, perf gives each sample a stack, but leaves the event's attributes as recorded."""
    thread = traced(leaves)
    thread.sample(thread.program.address("alpha"), event="cycles:u", times=7)
    thread.recording.write()

    assert "7 dropped (100.0%): the branch stack is empty" in profgen.fails(leaves, "--itrace=L")
    assert hits(profgen.text(leaves, "--itrace=L", "--leading-ip-only")) == {"alpha": 7}


def test_the_advice_for_a_binary_that_is_gone_works(profgen, leaves):
    shutil.copy(leaves, "app")
    write_laps(Binary(Path("app").absolute()))
    Path("app").rename("kept")

    errors = profgen.fails("kept", "--itrace=i20il16")
    assert "perf buildid-cache --add" in errors
    assert "record for longer" not in errors
    run("perf", "buildid-cache", "--add", "kept")
    assert heads(profgen.text("kept", "--itrace=i20il16"))["alpha"] >= 95

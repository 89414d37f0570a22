# SPDX-License-Identifier: GPL-2.0-only
"""Branch stacks that hold the way back from the kernel, as real processors record it."""

import random
import re
from pathlib import Path

import pytest

from support import counts_file, peers
from support.bolt import BOLT, RELOCATIONS, counts, follow_advice, tools  # noqa: F401
from support.commands import run
from support.programs import CLANG, FRAMES, MIX
from support.recording import MISSED, Branch, Recording, simulate
from support.walks import KERNEL

WAYS = ["back", "in and back"]


@pytest.fixture
def program(make):
    return make(f"{CLANG} {FRAMES} -no-pie {RELOCATIONS} {MIX}")


def interrupt(at: int, ways: str) -> list[Branch]:
    """Newest first."""
    back, within, enter = (KERNEL + 0x900, at), (KERNEL + 0x20, KERNEL + 0x800), (at, KERNEL)
    return {"none": [], "back": [back], "in and back": [back, within, enter]}[ways]


def record_interrupted(program, ways: str, chain: bool = False) -> None:
    """Real control flow, in which one straight run in ten is interrupted at some instruction."""
    simulate(Path("calm.data"), "-g --taken=31", program)
    script = Path(peers.both_stacks("calm.data").partition("=")[2]).read_text()
    addresses = [instruction.address for instruction in program.instructions]
    index = {address: number for number, address in enumerate(addresses)}
    choice, recording = random.Random(1), Recording(chain=chain)
    thread = recording.start(program)
    for frames, line in re.findall(r"((?:^\s+\w+\n)+)( 0x.*)", script, re.MULTILINE):
        ip, *callers = (int(frame, 16) for frame in frames.split())
        calm = [(int(a, 16), int(b, 16)) for a, b in re.findall(r"(0x\w+)/(0x\w+)", line)]
        stack, end = [], ip
        for source, target in calm[:16]:
            if target in index and end in index and choice.random() < 0.1:
                stack += interrupt(addresses[choice.randint(index[target], index[end])], ways)
            stack.append((source, target))
            end = source
        thread.sample(ip, stack, callers=callers)
    recording.write()


@pytest.mark.parametrize("ways", WAYS)
def test_bolt_counts_as_perf2bolt_does(profgen, program, ways):
    record_interrupted(program, ways)
    follow_advice(profgen, program, *BOLT)
    run("perf2bolt", program, "-p", "perf.data", "-o", "peer.fdata")
    assert counts("out.prof.fdata", 2) == counts("peer.fdata", 2)

    profgen.succeeds("-o", "saved.counts")
    profgen.succeeds("merge", "saved.counts", "--binary", program, "--format=bolt", "-o", "later")
    assert Path("later").read_text() == Path("out.prof").read_text()
    assert counts_file.INTERRUPTIONS in dict(counts_file.read(Path("saved.counts")))


@pytest.mark.parametrize("ways", WAYS)
@pytest.mark.parametrize("options", [(), ("--skip-symbolization",)])
def test_llvm_counts_as_llvm_profgen_does(profgen, program, ways, options):
    record_interrupted(program, ways)
    assert profgen.text(program, *options) == peers.expected(program, *options)


@pytest.mark.quick
def test_contexts_run_on_across_a_whole_interrupt(profgen, program):
    texts = []
    for ways in ("none", "in and back"):
        record_interrupted(program, ways, chain=True)
        texts.append(profgen.text(program, "--skip-symbolization"))
    assert " @ " in texts[0]
    assert texts[0] == texts[1]


def test_contexts_with_only_the_way_back_are_those_of_llvm_profgen(profgen, program):
    record_interrupted(program, "back", chain=True)
    text = profgen.text(program, "--skip-symbolization")
    assert " @ " in text
    assert text == peers.llvm_profgen(program, peers.both_stacks(), "--skip-symbolization")


@pytest.mark.parametrize("ways", WAYS)
def test_a_miss_is_traced_back_past_an_interrupt(profgen, program, ways):
    """The return from the kernel is marked as mispredicted too, but is no event of the program."""
    code = program.instructions
    index = {instruction.address: number for number, instruction in enumerate(code)}
    branch, after = next(
        (jump, after)
        for jump in code
        if jump.is_conditional
        for after in [code[index[jump.target] :][:3]]
        if not any(instruction.is_branch for instruction in after)
    )
    missed, entries = (branch.address, branch.target), interrupt(after[1].address, ways)
    recording = Recording(MISSED.removesuffix("pp"))
    recording.start(program).sample(
        after[2].address, [*entries, missed], missed=[missed, entries[0]], exact=False, times=500
    )
    recording.write()
    done = profgen.succeeds("--binary", program, "--format=bolt", "--leading-ip-only")
    assert done.stdout.decode().splitlines()[1:] == [f"S {branch.address:x} 500"]

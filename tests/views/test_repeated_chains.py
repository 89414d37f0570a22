# SPDX-License-Identifier: GPL-2.0-only
"""A chain that repeats the addresses of an earlier one gets the callers of its own moment."""

import os
import random
import shutil

import pytest

from support.binary import PAGE
from support.call_chains import Stacks, folded
from support.recording import (
    CONTEXT_KERNEL,
    CONTEXT_USER,
    LOAD_ADDRESS,
    MISC_KERNEL,
    Recording,
)

LIBRARY_ADDRESS = 0x7F00_0000_0000


@pytest.fixture
def recording() -> Recording:
    return Recording("cycles:upp", lbr=False, chain=True)


@pytest.mark.parametrize("change", ["library", "page", "exec", "process", "reused ID"])
def test_callers_follow_a_change_of_mappings(profgen, recording, mix, leaves, twin, change):
    """The sampled IP stays in the program, so nothing but the chain shows the change."""
    thread = recording.start(mix)
    main = thread.program.address("main")
    library = thread.load(leaves, LIBRARY_ADDRESS)
    other = recording.start(mix)
    other.load(twin, LIBRARY_ADDRESS)
    callers = [library.address("alpha") + 1, library.address("beta") + 1]
    thread.sample(main, callers=callers, times=2)
    if change == "page":
        thread.mmap(twin, library.address("alpha"), PAGE, twin.functions["one"].start)
    elif change == "process":
        thread = other
    elif change == "reused ID":
        thread = other.fork(tid=thread.tid)
    else:
        if change == "exec":
            thread.exec(mix, LOAD_ADDRESS)
        thread.load(twin, LIBRARY_ADDRESS)
    thread.sample(main, callers=callers, times=3)
    recording.write()

    outermost = "beta" if change == "page" else "two"
    assert folded(profgen)[0] == {("beta", "alpha", "main"): 2, (outermost, "one", "main"): 3}


@pytest.mark.quick
def test_a_caller_in_code_that_is_mapped_later(profgen, recording, leaves, twin):
    thread = recording.start(leaves)
    alpha = thread.program.address("alpha")
    callers = [LIBRARY_ADDRESS + twin.functions["one"].start + 1]
    thread.sample(alpha, callers=callers, times=2)
    thread.load(twin, LIBRARY_ADDRESS)
    thread.sample(alpha, callers=callers, times=3)
    recording.write()
    assert folded(profgen)[0] == {("[unknown]", "alpha"): 2, ("one", "alpha"): 3}


def test_injected_functions_that_share_a_page(profgen, recording, leaves, twin):
    """Each is mapped alone. The first happens to lie as far into its page as into its file."""
    thread = recording.start(leaves)
    files = [shutil.copy(binary, f"jitted-1-{n}.so") for n, binary in enumerate([leaves, twin])]
    first, second = leaves.functions["beta"], twin.functions["one"]
    starts = [LIBRARY_ADDRESS + first.start % PAGE + gap for gap in (0, 256)]
    for file, start, function in zip(files, starts, [first, second], strict=True):
        thread.mmap(os.path.abspath(file), start, len(function), function.start)
    for start in starts:
        thread.sample(thread.program.address("alpha"), callers=[start + 1])
    recording.write()
    assert folded(profgen)[0] == {("beta", "alpha"): 1, ("one", "alpha"): 1}


def test_one_address_as_a_return_address_and_as_an_interrupted_one(profgen, recording, leaves):
    """The call before a function's first byte is not in that function."""
    thread = recording.start(leaves)
    alpha, beta = thread.program.address("alpha"), thread.program.address("beta")
    kernel = 0xFFFF_FFFF_8100_0000
    thread.sample(kernel, chain=[CONTEXT_KERNEL, kernel, CONTEXT_USER, beta], mode=MISC_KERNEL)
    thread.sample(alpha, callers=[beta], times=2)
    recording.write()
    stacks, _ = folded(profgen)
    assert {count: frames[0] == "beta" for frames, count in stacks.items()} == {1: True, 2: False}


@pytest.mark.parametrize("threads", [1, 2])
def test_more_chains_than_any_cache_holds(profgen, recording, leaves, twin, threads):
    """With a spare thread, the symbols are read while the samples arrive."""
    names = {leaves: ["alpha", "beta", "delta"], twin: ["one", "two", "three"]}
    processes = [(recording.start(binary), functions) for binary, functions in names.items()]
    chance, expected = random.Random(1), Stacks()
    for _ in range(20_000):
        thread, functions = chance.choice(processes)
        frames = chance.choices(functions, k=chance.randint(1, 14))
        ip, *callers = (thread.program.address(name) + 1 for name in reversed(frames))
        thread.sample(ip, callers=callers)
        expected[tuple(frames)] += 1
    recording.write()
    assert folded(profgen, f"--num-threads={threads}")[0] == expected

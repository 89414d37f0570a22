# SPDX-License-Identifier: GPL-2.0-only
"""Seeded random branch stacks that wander through all of a binary's code."""

import random

from support.binary import Binary
from support.recording import UNMAPPED, Branch, Recording, Thread

KERNEL = 0xFFFF_FFFF_8100_0000
OTHER_LIBRARY = 0x7F00_0000_0000


class Walker:
    """Its choices depend on the seed and on the order of the instructions, not on addresses.

    `noise` is the share of entries that are damaged as hardware damages them: outside the binary,
    inside an instruction, repeated, or unrelated to their neighbours.
    """

    def __init__(self, thread: Thread, seed: int, noise: float):
        self._random = random.Random(seed)
        self._noise = noise
        self._bias = thread.program.bias
        self._code = code = thread.program.binary.instructions
        self._index = {instruction.address: index for index, instruction in enumerate(code)}
        self._extents = thread.program.binary.functions.values()
        starts = sorted({extent.start for extent in self._extents})
        self._entries = [self._index[start] for start in starts]
        self._returns = [index + 1 for index, i in enumerate(code[:-1]) if i.is_call]

    def anywhere(self) -> int:
        return self._address(self._random.randrange(len(self._code)))

    def damaged(self, address: int) -> int:
        if self._random.random() >= self._noise:
            return address
        outside = self._random.choice([UNMAPPED, KERNEL, OTHER_LIBRARY]) + 0x1230
        return self._random.choice([outside, outside, address + 1, self.anywhere()])

    def stack(self) -> list[Branch]:
        branches: list[Branch] = []
        at = self._random.randrange(len(self._code))
        for _ in range(self._random.choice([1, 2, 8, 16, 32])):
            source = self._next_taken(at)
            at = self._destination(source)
            branch = self.damaged(self._address(source)), self.damaged(self._address(at))
            if self._touches_no_instruction(branch):
                continue  # a listed difference from llvm-profgen, with a test of its own
            accident = self._random.random() / (self._noise or 1e-9)
            if accident < 0.2:
                branches.append((UNMAPPED, KERNEL))
            elif accident < 0.4:
                branches.append(branch)
            branches.append(branch)
        return branches[::-1]

    def _touches_no_instruction(self, branch: Branch) -> bool:
        ends = [end - self._bias for end in branch if 0 <= end - self._bias < 1 << 30]
        in_function = (end for end in ends if any(end in extent for extent in self._extents))
        return bool(ends) and not any(end in self._index for end in in_function)

    def _address(self, index: int) -> int:
        return self._bias + self._code[index].address

    def _next_taken(self, start: int) -> int:
        for index in range(start, len(self._code)):
            instruction = self._code[index]
            falls_through = instruction.is_conditional and self._random.random() < 0.6
            if instruction.is_branch and not falls_through:
                break
        return index

    def _destination(self, source: int) -> int:
        instruction = self._code[source]
        if instruction.target in self._index:
            return self._index[instruction.target]
        return self._random.choice(self._returns if instruction.is_return else self._entries)


def wander(
    binary: Binary,
    recording: Recording | None = None,
    *,
    samples: int = 400,
    seed: int = 1,
    noise: float = 0.05,
) -> Recording:
    """Adds one process. Its samples take turns among the recording's events."""
    recording = recording or Recording()
    thread = recording.start(binary)
    thread.mmap("/usr/lib/libother.so", OTHER_LIBRARY, 0x10000)
    walker = Walker(thread, seed, noise)
    events = list(recording.events)
    for number in range(samples):
        ip, event = walker.damaged(walker.anywhere()), events[number % len(events)]
        thread.sample(ip, walker.stack(), event=event, callers=[walker.anywhere()])
    return recording

# SPDX-License-Identifier: GPL-2.0-only
"""Reads call chains back from folded stacks, and writes samples that copy the stack."""

import struct
from collections import Counter
from pathlib import Path

import perfdata
from support.recording import (
    MISC_KERNEL,
    RECORD_SAMPLE,
    Recording,
)

FOLDED = ("--skid=none", "--format=folded", "--weight=samples", "--inline=0", "-o", "out.folded")
KERNEL_IP = 0xFFFF_FFFF_8100_0000
KERNEL_FRAME = f"[unknown]+{KERNEL_IP:#x}"
Stacks = Counter[tuple[str, ...]]


def folded(profgen, *options) -> tuple[Stacks, str]:
    """The stacks, outermost first and without the command, and the warnings."""
    result = profgen.succeeds(*FOLDED, *options)
    stacks = Stacks()
    for line in Path("out.folded").read_text().splitlines():
        frames, count = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";")[1:])] += int(count)
    return stacks, result.warnings


class CopyingEvent(perfdata.Event):
    """Samples end with the user registers in `mask` and a copy of the stack."""

    mask = 0

    def attr(self) -> bytes:
        attr = bytearray(super().attr())
        (sample_type,) = struct.unpack_from("<Q", attr, 24)
        struct.pack_into("<Q", attr, 24, sample_type | 3 << 12)
        struct.pack_into("<QI", attr, 80, self.mask, 64)
        return bytes(attr)


def write_copy(binary, mask: int, fill, in_kernel: bool = False) -> None:
    """One sample, in leaf or the kernel. `fill` gives its ABI, registers and stack words."""
    recording = Recording("cycles:upp", lbr=False, chain=True)
    event = CopyingEvent(1, "cycles:upp", 1, False, True)
    event.mask = mask
    recording.events[event.name] = event
    thread = recording.start(binary)
    abi, registers, stack = fill(thread.program.address)
    size = 8 * len(stack)
    ids = thread.pid << 32 | thread.tid
    ip = KERNEL_IP if in_kernel else thread.program.address("leaf")
    words = [1, ip, ids, recording.time, 1, 0]
    words += [abi, *registers, size, *stack, size]
    mode = MISC_KERNEL if in_kernel else perfdata.MISC_USER
    recording.add(RECORD_SAMPLE, mode, struct.pack(f"<{len(words)}Q", *words))
    recording.write()

# SPDX-License-Identifier: GPL-2.0-only
"""Rewrites a binary's pseudo probes as LLVM 15 and older lay them out."""

import hashlib
import io
import itertools
from pathlib import Path

from support.commands import run
from support.counts_file import number, read_number

SENTINEL, HAS_DISCRIMINATOR, RELATIVE = 0x20, 0x40, 0x80


def _step(value: int) -> bytes:
    if -64 <= value < 64:
        return bytes([value & 127])
    return bytes([value & 127 | 128]) + _step(value >> 7)


def _read_step(stream: io.BytesIO) -> int:
    (byte,) = stream.read(1)
    return byte - 128 + (_read_step(stream) << 7) if byte > 127 else (byte ^ 64) - 64


class _Chain:
    """Only the first address is written out. Each other is a step from the probe before it."""

    def __init__(self, section: bytes, symbols: dict[bytes, int]):
        self.source, self.symbols = io.BytesIO(section), symbols
        self.address, self.written = 0, None

    def probe(self) -> bytes:
        index, (flags,) = read_number(self.source), self.source.read(1)
        if flags & SENTINEL:
            self.address = self.symbols[self.source.read(8)]
            return b""
        self.address += _read_step(self.source)
        if self.written is None:
            place = bytes([flags & ~RELATIVE]) + self.address.to_bytes(8, "little")
        else:
            place = bytes([flags]) + _step(self.address - self.written)
        self.written = self.address
        rest = number(read_number(self.source)) if flags & HAS_DISCRIMINATOR else b""
        return number(index) + place + rest

    def tree(self, is_root: bool = True) -> bytes:
        site = b"" if is_root else number(read_number(self.source))
        guid = self.source.read(8)
        if is_root:
            self.address = self.symbols.get(guid, 0)
        count, children = read_number(self.source), read_number(self.source)
        probes = [probe for _ in range(count) if (probe := self.probe())]
        callees = [self.tree(is_root=False) for _ in range(children)]
        return b"".join([site, guid, number(len(probes)), number(children), *probes, *callees])


def chain_probes(binary: Path, output: str, trees: int | None = None) -> None:
    """With `trees`, the rest stay as they are, as if a newer compiler had built them."""
    run("objcopy", "--dump-section=.pseudo_probe=probes", binary, output)
    section = Path("probes").read_bytes()
    listed = map(str.split, run("nm", "--defined-only", binary).stdout.splitlines())
    symbols = {hashlib.md5(name.encode()).digest()[:8]: int(at, 16) for at, _, name in listed}
    chain = _Chain(section, symbols)
    every = iter(lambda: chain.tree() if chain.source.tell() < len(section) else b"", b"")
    Path("probes").write_bytes(b"".join(itertools.islice(every, trees)) + chain.source.read())
    run("objcopy", "--update-section=.pseudo_probe=probes", output)

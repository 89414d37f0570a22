# SPDX-License-Identifier: GPL-2.0-only
"""Rewrites a binary's pseudo probes as LLVM 15 and older lay them out."""

import hashlib
import io
from collections import defaultdict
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
        self.function, self.address, self.written = 0, 0, None

    def probe(self) -> bytes:
        index, (flags,) = read_number(self.source), self.source.read(1)
        if flags & SENTINEL:
            self.function = self.address = self.symbols[self.source.read(8)]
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
            self.function = self.address = self.symbols.get(guid, 0)
        count, children = read_number(self.source), read_number(self.source)
        probes = [probe for _ in range(count) if (probe := self.probe())]
        callees = [self.tree(is_root=False) for _ in range(children)]
        return b"".join([site, guid, number(len(probes)), number(children), *probes, *callees])


class ProbeSection:
    """The trees of each function, by address. clang's own order changes from run to run."""

    def __init__(self, binary: Path):
        self._binary = binary
        run("objcopy", "--dump-section=.pseudo_probe=probes", binary, "unchanged")
        section = Path("probes").read_bytes()
        listed = map(str.split, run("nm", "--defined-only", binary).stdout.splitlines())
        self._symbols = {
            hashlib.md5(name.encode()).digest()[:8]: int(at, 16) for at, _, name in listed
        }
        chain, trees = _Chain(section, self._symbols), defaultdict(bytes)
        while (start := chain.source.tell()) < len(section):
            chain.tree()
            trees[chain.function] += section[start : chain.source.tell()]
        self.functions = [trees[address] for address in sorted(trees)]

    def chain(self, output: str, functions: int) -> None:
        """The other functions stay as they are, as if a newer compiler had built them."""
        older, newer = b"".join(self.functions[:functions]), b"".join(self.functions[functions:])
        chain, trees = _Chain(older, self._symbols), []
        while chain.source.tell() < len(older):
            trees.append(chain.tree())
        Path("probes").write_bytes(b"".join(trees) + newer)
        run("objcopy", "--update-section=.pseudo_probe=probes", self._binary, output)

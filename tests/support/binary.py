# SPDX-License-Identifier: GPL-2.0-only
"""What LLVM's tools say about an x86-64 binary: symbols, instructions and source lines."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import perfdata
from support.commands import run

PAGE = 4096


@dataclass(frozen=True)
class Segment:
    offset: int
    address: int
    size: int


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    mnemonic: str
    target: int | None  # of a direct jump or call

    @property
    def is_call(self) -> bool:
        return self.mnemonic.startswith("call")

    @property
    def is_return(self) -> bool:
        return self.mnemonic.startswith("ret")

    @property
    def is_conditional(self) -> bool:
        return self.mnemonic.startswith("j") and not self.mnemonic.startswith("jmp")

    @property
    def is_branch(self) -> bool:
        return self.is_call or self.is_return or self.mnemonic.startswith("j")


@dataclass(frozen=True)
class Position:
    """Where the line table puts an instruction."""

    line: int
    offset: int  # from the first line of its function
    discriminator: int  # as encoded


class Binary:
    """Addresses are link-time addresses."""

    def __init__(self, path: Path):
        self.path = path

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @cached_property
    def build_id(self) -> str:
        return perfdata.build_id(str(self)).hex()

    @cached_property
    def _headers(self) -> str:
        return run("readelf", "--wide", "--segments", self).stdout

    @property
    def is_relocatable(self) -> bool:
        return "file type is DYN" in self._headers

    @cached_property
    def code_segments(self) -> list[Segment]:
        rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E ", self._headers)
        return [Segment(*(int(field, 16) for field in row)) for row in rows]

    @cached_property
    def functions(self) -> dict[str, range]:
        rows = re.findall(r"^(\w+) (\w+) [tTW] (.+)", run("nm", "-S", self).stdout, re.MULTILINE)
        return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, name in rows}

    @cached_property
    def instructions(self) -> list[Instruction]:
        listing = run("llvm-objdump-22", "--disassemble", self).stdout
        pattern = r"^ *(\w+): ((?:\w\w )*\w\w) *\t(\S+)(?:\t0x(\w+) <)?"
        return [
            Instruction(int(at, 16), len(code.split()), mnemonic, int(to, 16) if to else None)
            for at, code, mnemonic, to in re.findall(pattern, listing, re.MULTILINE)
        ]

    def body(self, function: str) -> list[Instruction]:
        return [i for i in self.instructions if i.address in self.functions[function]]

    def positions(self, function: str) -> dict[Instruction, Position]:
        body = self.body(function)
        addresses = (hex(instruction.address) for instruction in body)
        answer = run("llvm-symbolizer-22", "--output-style=JSON", "--obj", self, *addresses).stdout
        frames = (entry["Symbol"][0] for entry in json.loads(answer))
        return {
            instruction: Position(f["Line"], f["Line"] - f["StartLine"], f["Discriminator"])
            for instruction, f in zip(body, frames, strict=True)
        }

# SPDX-License-Identifier: GPL-2.0-only
"""Programs and recordings of any size. The programs never run: their samples are made up."""

import random
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, pairwise
from pathlib import Path

from steps import TOOLS, building, run

sys.path.append(str(TOOLS))

import perfdata

COMPILER = ("clang-22", "-g", "-shared", "-fPIC", "-fvisibility=hidden", "-fuse-ld=lld")
BUILD_ID = b"a generated program."
RECORD_COMM, RECORD_SAMPLE, RECORD_MMAP2 = 3, 9, 10
CONTEXT_USER = 2**64 - 512
SPAN = 1 << 26  # of the mapping of one object
BRANCHING_FRAMES = 4  # a branch stack covers the innermost of these
ROUND = 1000  # records that perf may hold back for sorting

PROLOGUE = """\
volatile int sink;
int (*volatile any)(int);
static inline __attribute__((always_inline)) int step(int n) { return n * 3; }
"""
BLOCK = "if (n & 1)\nsink++;\n"


@dataclass(frozen=True)
class Shape:
    samples: int = 1000
    stacks: int = 1000  # that differ; the samples take them in turn
    functions: int = 100  # in each object
    depth: int = 6
    processes: int = 1
    objects: int = 1
    blocks: int = 1  # conditional ones, in each function
    events: int = 1  # the samples take them in turn


@dataclass
class Function:
    entry: int
    jumps: list[tuple[int, int]]  # each conditional one, and its target
    calls: list[int]  # through a pointer, and of the next function
    returns: list[int]  # from those


def function_source(number: int, shape: Shape) -> str:
    """Each calls the next, so the call graph is one cycle through all of them."""
    following = f"f{(number + 1) % shape.functions}"
    body = f"{BLOCK * shape.blocks}n = any(step(n));\nreturn {following}(n);"
    return f"int {following}(int);\nint f{number}(int n) {{\n{body}\n}}\n"


def disassemble(binary: Path) -> list[Function]:
    """Addresses are offsets in the file, which --no-rosegment makes equal."""
    command = ["llvm-objdump-22", "--disassemble", "--no-show-raw-insn", str(binary)]
    listing = subprocess.check_output(command, text=True)
    functions = {}
    for number, body in re.findall(r"^\w+ <f(\d+)>:\n((?: .*\n)+)", listing, re.MULTILINE):
        rows = re.findall(r"^ +(\w+): +\t(\w+)\t?(\w*)", body, re.MULTILINE)
        function = functions[int(number)] = Function(int(rows[0][0], 16), [], [], [])
        for (at, mnemonic, operand), (after, *_) in pairwise(rows):
            if mnemonic == "je":
                function.jumps.append((int(at, 16), int(operand, 16)))
            elif mnemonic == "callq":
                function.calls.append(int(at, 16))
                function.returns.append(int(after, 16))
    return [functions[number] for number in range(len(functions))]


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


class Generated:
    """One shape: its objects, and its recordings with and without branch stacks."""

    def __init__(self, folder: Path, shape: Shape):
        self.shape = shape
        self.folder = folder / "-".join(map(str, vars(shape).values()))
        self.objects = [self.folder / f"lib{number}.so" for number in range(shape.objects)]
        self.plain, self.branches = self.folder / "plain.data", self.folder / "branches.data"
        if not self.branches.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._compile()
            self._functions = disassemble(self.objects[0])
            self._record(self.plain, self._events("cycles:u", lbr=False))
            self._record(self.branches, self._events("branches:u", lbr=True))

    def _events(self, name: str, lbr: bool) -> list[perfdata.Event]:
        raw, others = 4, range(2, self.shape.events + 1)
        return [perfdata.Event(1, name, 1009, lbr, chain=True)] + [
            perfdata.Event(n, f"r{n:x}:u", 1009, lbr, chain=True, counter=(raw, n)) for n in others
        ]

    def _compile(self) -> None:
        source = self.folder / "lib.c"
        functions = (function_source(number, self.shape) for number in range(self.shape.functions))
        source.write_text(PROLOGUE + "".join(functions))
        layout = f"-Wl,--no-rosegment,--build-id=0x{BUILD_ID.hex()}"
        run(*COMPILER, layout, source, "-o", self.objects[0])
        code = self.objects[0].read_bytes()
        for number, path in enumerate(self.objects[1:], 1):
            path.write_bytes(code.replace(BUILD_ID, number.to_bytes(len(BUILD_ID), "little")))

    def _stack(self, number: int, base: int, lbr: bool) -> tuple[int, bytes]:
        """The IP of a sample, and what follows its period. Each object has a share of them."""
        shape, chance = self.shape, random.Random(number)
        base += number % shape.objects * SPAN
        path = [chance.randrange(shape.functions) for _ in range(shape.depth - 2)]
        path += [number % shape.functions, (number + 1) % shape.functions]
        callers, branches = [], []
        for caller, callee in pairwise(path):
            direct = callee == (caller + 1) % shape.functions
            outer, inner = self._functions[caller], self._functions[callee]
            callers.append(outer.returns[direct])
            branches += [(outer.calls[direct], inner.entry), inner.jumps[0]]
        if shape.blocks > 1:
            first = number % shape.blocks
            branches = inner.jumps[first : first + 2 * BRANCHING_FRAMES]
        ip = base + branches[-1][1]
        tail = words(len(path) + 1, CONTEXT_USER, ip, *(base + at for at in reversed(callers)))
        if lbr:
            newest = branches[::-1][: 2 * BRANCHING_FRAMES]
            tail += words(len(newest), *(n for s, t in newest for n in (base + s, base + t, 0)))
        return ip, tail

    def _records(self, events: list[perfdata.Event]) -> Iterator[bytes]:
        shape, time, event = self.shape, 0, events[0]
        for process in range(shape.processes):
            ids, base = struct.pack("<II", 1000 + process, 1000 + process), (process + 1) << 30
            time += 1
            stamp = ids + words(time, event.ident)
            yield perfdata.record(RECORD_COMM, 0, ids + perfdata.padded(f"p{process}", 8) + stamp)
            for number, path in enumerate(self.objects):
                read_execute, private = 5, 2
                place = words(base + number * SPAN, SPAN, 0, 0, number + 1, 0)
                body = place + struct.pack("<II", read_execute, private)
                body += perfdata.padded(str(path), 8)
                yield perfdata.record(RECORD_MMAP2, perfdata.MISC_USER, ids + body + stamp)
            numbers = range(process, shape.stacks, shape.processes)
            stacks = [self._stack(number, base, event.lbr) for number in numbers]
            for ip, tail in islice(cycle(stacks), shape.samples // shape.processes):
                time += 1
                event = events[time % len(events)]
                body = words(event.ident, ip) + ids + words(time, event.period) + tail
                yield perfdata.record(RECORD_SAMPLE, perfdata.MISC_USER, body)
                if time % ROUND == 0:
                    yield perfdata.record(perfdata.RECORD_FINISHED_ROUND)

    def _record(self, path: Path, events: list[perfdata.Event]) -> None:
        with building(path) as partial, partial.open("wb") as out:
            perfdata.write(out, events, self._records(events), map(str, self.objects), "x86_64")

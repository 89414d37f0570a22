# SPDX-License-Identifier: GPL-2.0-only
"""A reader of the profiles of GCC 11 to 16."""

import io
from dataclasses import dataclass

SUMMARY, NAMES, FUNCTIONS, INDIRECT_CALLS = 0xA8000000, 0xAA000000, 0xAC000000, 7
NO_FILE = 0xFFFFFFFF


@dataclass
class Instance:
    """A location is the offset of a line, and a discriminator."""

    lines: dict[tuple[int, int], tuple[int, dict[str, int]]]  # a count, and the targets of calls
    inlined: dict[tuple[tuple[int, int], str], "Instance"]


@dataclass
class Profile:
    version: int
    names: list[str]
    functions: list[tuple[str, int, Instance]]  # with their head counts
    rest: bytes
    thresholds: dict[int, int]  # by parts per million, from version 3 on


def read(data: bytes) -> Profile:
    stream = io.BytesIO(data)

    def number(size: int = 4) -> int:
        return int.from_bytes(stream.read(size), "little")

    def open_section(tag: int) -> int:
        assert number() == tag
        size = number() * unit
        return stream.tell() + size

    def instance() -> Instance:
        found, lines, inlined = Instance({}, {}), number(), number()
        for _ in range(lines):
            location, targets = divmod(number(), 1 << 16), number()
            found.lines[location] = (number(8), dict(target() for _ in range(targets)))
        for _ in range(inlined):
            site = (divmod(number(), 1 << 16), names[number()])
            found.inlined[site] = instance()
        assert (len(found.lines), len(found.inlined)) == (lines, inlined)
        return found

    def target() -> tuple[str, int]:
        assert number() == INDIRECT_CALLS
        return names[number(8)], number(8)

    def function() -> tuple[str, int, Instance]:
        head = number(8)
        assert version < 3 or number(8) == 0
        return names[number()], head, instance()

    def string() -> str:
        return stream.read(number() * unit).rstrip(b"\0").decode()

    def name() -> str:
        text, file = string(), number() if version >= 3 else NO_FILE
        return text if file == NO_FILE else f"{files[file]}:{text}"

    magic, version, stamp = stream.read(4), number(), number()
    assert (magic, stamp) == (b"adcg", 0)
    unit = 4 if version == 1 else 1
    thresholds = {}
    if version >= 3:
        assert number() == SUMMARY
        *_, rows = (number(8) for _ in range(6))
        thresholds = dict((number(), number(8), number(8))[:2] for _ in range(rows))
    end = open_section(NAMES)
    files = [string() for _ in range(number() if version >= 3 else 0)]
    names = [name() for _ in range(number())]
    assert stream.tell() == end
    end = open_section(FUNCTIONS)
    functions = [function() for _ in range(number())]
    assert stream.tell() == end
    return Profile(version, names, functions, stream.read(), thresholds)

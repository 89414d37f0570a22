# SPDX-License-Identifier: GPL-2.0-only
"""A second reader and writer of counts files, which follows docs/fleet.md."""

import io
import struct
import zlib
from pathlib import Path

OBJECTS, NAMES, FRAMES, PATHS, COMMANDS, LOSSES = 1, 2, 3, 4, 5, 6
EVENT, SHARES, SAMPLES, BRANCHES, UNWINDING, CONTEXTS = 16, 17, 18, 19, 20, 21
INTERRUPTIONS, BRANCH_PERIODS, CONTEXT_PERIODS = 22, 23, 24

# A letter for each column: number, text, step, difference; and bytes or texts, of which the
# column before gives the count. Differences are left as such.
COLUMNS = {
    OBJECTS: "nnnnnBnT",
    NAMES: "snt",
    FRAMES: "ssn",
    PATHS: "sddn",
    COMMANDS: "t",
    LOSSES: "nnnnnn",
    EVENT: "tnnnnnnnnnnn",
    SHARES: "nnn",
    SAMPLES: "snssnnnn",
    BRANCHES: "sdnnn",
    UNWINDING: "nnn",
    CONTEXTS: "ssdnn",
    INTERRUPTIONS: "sdnnnn",
    BRANCH_PERIODS: "nn",
    CONTEXT_PERIODS: "n",
}

Tables = list[tuple[int, list[list]]]  # tags and rows


def place(number: int, offset: int) -> int:
    return number << 40 | offset


def number(value: int) -> bytes:
    return bytes([value & 127 | 128]) + number(value >> 7) if value > 127 else bytes([value])


def read_number(stream: io.BytesIO) -> int:
    (byte,) = stream.read(1)
    return byte - 128 + (read_number(stream) << 7) if byte > 127 else byte


def _read_text(stream: io.BytesIO) -> bytes:
    return b"".join(iter(lambda: stream.read(1).strip(b"\0"), b""))


def _read_value(stream: io.BytesIO, kind: str, row: list, previous: int):
    if kind == "B":
        return stream.read(row[-1])
    if kind == "T":
        return [_read_text(stream) for _ in range(row[-1])]
    if kind == "t":
        return _read_text(stream)
    value = read_number(stream)
    return value if kind == "n" else (value >> 1 ^ -(value & 1)) + previous * (kind == "s")


def _value_bytes(kind: str, value, previous: int) -> bytes:
    if kind == "B":
        return value
    if kind in "tT":
        return b"".join(text + b"\0" for text in (value if kind == "T" else [value]))
    if kind == "n":
        return number(value)
    difference = (value - previous * (kind == "s") + 2**63) % 2**64 - 2**63
    return number(2 * difference if difference >= 0 else -2 * difference - 1)


def inflated(path: Path) -> bytes:
    data = path.read_bytes()
    plain = zlib.decompress(data[32:], -zlib.MAX_WBITS)
    header = (b"PGCOUNTS", data[8], zlib.crc32(data[16:]), len(data) - 32, len(plain))
    assert struct.unpack("<8sIIQQ", data[:32]) == header
    return plain


def read(path: Path) -> Tables:
    plain, tables = inflated(path), []
    stream = io.BytesIO(plain)
    while stream.tell() < len(plain):
        tag = read_number(stream)
        rows = [[] for _ in range(read_number(stream))]
        assert read_number(stream) == len(COLUMNS[tag])
        for kind in COLUMNS[tag]:
            column, value = io.BytesIO(stream.read(read_number(stream))), 0
            for row in rows:
                row.append(value := _read_value(column, kind, row, value))
            assert not column.read()
        tables.append((tag, rows))
    return tables


def encode(tables: Tables) -> bytes:
    plain = b""
    for tag, rows in tables:
        plain += number(tag) + number(len(rows)) + number(len(COLUMNS[tag]))
        for index, kind in enumerate(COLUMNS[tag]):
            values = [row[index] for row in rows]
            column = b"".join(map(_value_bytes, kind * len(rows), values, [0, *values]))
            plain += number(len(column)) + column
    return plain


def seal(plain: bytes, level: int = 0, size: int | None = None, version: int = 3) -> bytes:
    """A file with a right checksum around any bytes."""
    packed = zlib.compress(plain, level, -zlib.MAX_WBITS)
    checked = struct.pack("<QQ", len(packed), len(plain) if size is None else size) + packed
    return struct.pack("<8sII", b"PGCOUNTS", version, zlib.crc32(checked)) + checked

# SPDX-License-Identifier: GPL-2.0-only
"""Turns samples of single branches into the packets that Arm's SPE writes, for perf to decode."""

import struct
from collections.abc import Iterable, Iterator

import perfdata

PMU_TYPE = 9
NAME = "arm_spe_0/branch_filter=1,event_filter=2/u"
RECORD_SAMPLE, RECORD_AUXTRACE_INFO, RECORD_AUXTRACE, RECORD_TIME_CONV = 9, 70, 71, 79
AUXTRACE_ARM_SPE = 4
# The first bytes of packets.
PC, TARGET, PREVIOUS_TARGET = 0xB0, 0xB1, 0xB4
EVENTS, BRANCH, CONTEXT, TIMESTAMP = 0x52, 0x4A, 0x64, 0x71
RETIRED, NOT_TAKEN, MISPREDICTED = 1 << 1, 1 << 6, 1 << 7
NON_SECURE = 1 << 63


def event(ident: int, period: int) -> perfdata.Event:
    return perfdata.Event(ident, NAME, period, lbr=False, chain=False, counter=(PMU_TYPE, 0))


def _packets(sample: bytes) -> bytes:
    tid, time, _, count = struct.unpack_from("<28xIQQQ", sample)
    source, target, flags = struct.unpack_from("<3Q", sample, 64)
    not_taken = bool(flags & perfdata.FLAG_NOT_TAKEN)
    events = RETIRED | NOT_TAKEN * not_taken | MISPREDICTED * (flags & 1)
    addresses = [(PC, source), (TARGET, target)]
    if count > 1:
        addresses.append((PREVIOUS_TARGET, struct.unpack_from("<Q", sample, 96)[0]))
    return b"".join(
        [
            *(struct.pack("<BQ", kind, address | NON_SECURE) for kind, address in addresses),
            struct.pack(
                "<BBBHBIBQ", BRANCH, not_taken, EVENTS, events, CONTEXT, tid, TIMESTAMP, time
            ),
        ]
    )


def as_trace(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each chunk is whole records. The samples come last, as the trace of one CPU."""
    info = struct.pack("<3Q", AUXTRACE_ARM_SPE, PMU_TYPE, True)  # the first form, which all read
    yield perfdata.record(RECORD_TIME_CONV, body=struct.pack("<3Q", 0, 1, 0))
    yield perfdata.record(RECORD_AUXTRACE_INFO, body=info)
    trace = bytearray()
    for chunk in chunks:
        at = 0
        while at < len(chunk):
            kind, size = struct.unpack_from("<I2xH", chunk, at)
            if kind == RECORD_SAMPLE:
                trace += _packets(chunk[at : at + size])
            elif kind != perfdata.RECORD_FINISHED_ROUND:
                yield chunk[at : at + size]
            at += size
    trace += bytes(-len(trace) % 8)
    any_thread = -1
    header = struct.pack("<3QIiII", len(trace), 0, 0, 0, any_thread, 0, 0)
    yield perfdata.record(RECORD_AUXTRACE, body=header) + trace

# SPDX-License-Identifier: GPL-2.0-only
"""Recordings: generated record by record, simulated under QEMU, or made by the real perf."""

import io
import shutil
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import perfdata
from support import cache
from support.binary import PAGE, Binary
from support.commands import CHECKOUT, Argument, run

TAKEN = "br_inst_retired.near_taken:upp"
MISSED = "br_misp_retired.all_branches:upp"
LOAD_ADDRESS = 0x5555_0000_0000
UNMAPPED = 0x7000_0000_0000

RECORD_MMAP, RECORD_COMM, RECORD_FORK, RECORD_SAMPLE, RECORD_MMAP2 = 1, 3, 7, 9, 10
MISC_KERNEL, MISC_GUEST_KERNEL, MISC_GUEST_USER = 1, 4, 5
MISC_COMM_EXEC, MISC_EXACT_IP, MISC_MMAP_BUILD_ID = 1 << 13, 1 << 14, 1 << 14
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
FINISHED_ROUND = perfdata.record(perfdata.RECORD_FINISHED_ROUND)

Branch = tuple[int, int]


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


class Recording:
    """Records are a microsecond apart, in the order of the calls that add them."""

    def __init__(self, *events: str, lbr: bool = True, chain: bool = False, **attributes):
        """`attributes` are further fields of perfdata.Event."""
        self.events = {
            name: perfdata.Event(ident, name, 1009, lbr, chain, **attributes)
            for ident, name in enumerate(events or [TAKEN], 1)
        }
        self.first_event = next(iter(self.events.values()))
        self.records: list[bytes] = []
        self.objects: list[str | tuple[str, str]] = []
        self.time = 10**9
        self._last_id = 1000

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def add(self, kind: int, misc: int, body: bytes) -> None:
        self.records.append(perfdata.record(kind, misc, body))
        self.time += 1000

    def start(self, binary: Binary, at: int = LOAD_ADDRESS, comm: str = "app") -> "Thread":
        """A new process that runs `binary`."""
        pid = self.new_id()
        thread = Thread(self, pid, pid)
        thread.exec(binary, at, comm)
        return thread

    def map_kernel(
        self, name: str, start: int, size: int, offset: int = 0, build_id: str = ""
    ) -> None:
        """perf's record of the kernel or a module. --buildid-mmap adds the `build_id`."""
        kind, misc = RECORD_MMAP, MISC_KERNEL
        body = struct.pack("<iI3Q", -1, 0, start, size, offset)
        if build_id:
            kind, misc = RECORD_MMAP2, misc | MISC_MMAP_BUILD_ID
            body += struct.pack("<B3x20s8x", len(build_id) // 2, bytes.fromhex(build_id))
        no_stamp = bytes(24 + 8 * self.first_event.cpu)
        self.add(kind, misc, body + perfdata.padded(name, 8) + no_stamp)

    def write(self, path: Argument = "perf.data", build_ids: bool = True) -> Path:
        objects = dict.fromkeys(self.objects if build_ids else [])
        with open(path, "wb") as out:
            perfdata.write(out, list(self.events.values()), self.records, objects, "x86_64")
        return Path(path).absolute()

    def stream(self) -> bytes:
        out = io.BytesIO()
        perfdata.write_stream(out, list(self.events.values()), self.records)
        return out.getvalue()


@dataclass(frozen=True)
class Image:
    """A binary as one process has loaded it."""

    binary: Binary
    bias: int

    def address(self, function: str) -> int:
        return self.bias + self.binary.functions[function].start

    def visit(self, function: str) -> list[Branch]:
        """The stack of a call from outside that runs straight to the function's last byte."""
        last = self.bias + self.binary.functions[function][-1]
        return [(last, UNMAPPED + 5), (UNMAPPED, self.address(function))]


@dataclass
class Thread:
    recording: Recording
    pid: int
    tid: int
    program: Image | None = None
    cpu: int = 0

    def _ids(self) -> bytes:
        return struct.pack("<II", self.pid, self.tid)

    def _stamp(self, event: perfdata.Event) -> bytes:
        return self._ids() + _words(self.recording.time) + _words(self.cpu) * event.cpu

    def announce(self, kind: int, misc: int, body: bytes) -> None:
        event = self.recording.first_event
        self.recording.add(kind, misc, body + self._stamp(event) + _words(event.ident))

    def rename(self, comm: str, misc: int = 0) -> None:
        self.announce(RECORD_COMM, misc, self._ids() + perfdata.padded(comm, 8))

    def exec(self, binary: Binary, at: int = LOAD_ADDRESS, comm: str = "app") -> None:
        self.rename(comm, MISC_COMM_EXEC)
        self.program = self.load(binary, at)

    def fork(self, same_process: bool = False, tid: int | None = None) -> "Thread":
        """As with the kernel, the child gets no mapping records of its own."""
        tid = tid or self.recording.new_id()
        child = Thread(self.recording, self.pid if same_process else tid, tid, self.program)
        body = struct.pack("<4IQ", child.pid, self.pid, child.tid, self.tid, self.recording.time)
        self.announce(RECORD_FORK, 0, body)
        return child

    def mmap(self, path: Argument, start: int, size: int, offset: int = 0, inode: int = 0) -> None:
        inode = inode or sum(str(path).encode(errors="surrogateescape"))
        read_execute, private = 5, 2
        body = struct.pack("<3Q2I2Q2I", start, size, offset, 8, 1, inode, 0, read_execute, private)
        name = perfdata.padded(str(path), 8)
        self.announce(RECORD_MMAP2, perfdata.MISC_USER, self._ids() + body + name)

    def load(self, binary: Binary, at: int) -> Image:
        """Maps the code of `binary`. `at` is ignored where the linker fixed the addresses."""
        bias = at if binary.is_relocatable else 0
        for segment in binary.code_segments:
            start = segment.address & -PAGE
            end = (segment.address + segment.size + PAGE - 1) & -PAGE
            self.mmap(binary, bias + start, end - start, segment.offset & -PAGE)
        self.recording.objects.append(str(binary))
        return Image(binary, bias)

    def sample(
        self,
        ip: int,
        branches: Sequence[Branch] = (),
        *,
        event: str | None = None,
        callers: Sequence[int] = (),
        chain: Sequence[int] | None = None,
        period: int | None = None,
        times: int = 1,
        exact: bool = True,
        missed: Sequence[Branch] = (),
        mode: int = perfdata.MISC_USER,
        registers: Sequence[int] = (),
    ) -> None:
        """`branches` are (source, target), newest first, and `callers` are innermost first.

        `chain` gives the whole call chain instead, with its context markers. A third number in
        a branch is its word of flags. `registers` start with their ABI.
        """
        chosen = self.recording.events[event] if event else self.recording.first_event
        tail = _words(chosen.period if period is None else period)
        if chosen.chain:
            chain = [CONTEXT_USER, ip, *callers] if chain is None else chain
            tail += _words(len(chain), *chain)
        if chosen.lbr:
            mispredicted, predicted = 1, 2
            tail += _words(len(branches))
            tail += _words(0) * bool(chosen.branch_type & perfdata.BRANCH_HW_INDEX)
            tail += b"".join(
                _words(*b, mispredicted if b in missed else predicted)[:24] for b in branches
            )
        tail += _words(*registers)
        for _ in range(times):
            body = _words(chosen.ident, ip) + self._stamp(chosen) + tail
            self.recording.add(RECORD_SAMPLE, mode | MISC_EXACT_IP * exact, body)

    def visit(self, function: str, times: int = 1, image: Image | None = None, **details) -> None:
        """Samples that each show one run of a function without branches, by IP and by stack."""
        image = image or self.program
        self.sample(image.address(function), image.visit(function), times=times, **details)


def simulate(path: Path, options: str, *command: Argument) -> Path:
    """Real control flow with branch stacks. The exact counts land in PATH.truth."""
    simrecord = CHECKOUT / "tests/tools/simrecord"
    words = [*options.split(), "--", *map(str, command)]

    def write(output: Path) -> None:
        run(sys.executable, simrecord, "-o", output, *words)

    if not cache.can_share(words):
        write(path)
        return path
    folder = cache.shared(words, lambda folder: write(folder / "perf.data"))
    for suffix in ("", ".truth"):
        shutil.copyfile(folder / f"perf.data{suffix}", f"{path}{suffix}")
    return path


def record_command(*command: Argument, options: str = "", output: str = "perf.data") -> list:
    """A real `perf record`, with an event that needs no PMU."""
    fixed = "perf record --quiet --no-bpf-event -e cpu-clock:u -c 1000000"
    return [*fixed.split(), *options.split(), "-o", output, "--", *command]


def record(*command: Argument, options: str = "") -> str:
    """Writes ./perf.data, and returns what the command printed."""
    return run(*record_command(*command, options=options)).stdout

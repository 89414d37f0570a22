# SPDX-License-Identifier: GPL-2.0-only
"""Reads the text views, and perf's own report."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from support import cache
from support.binary import Binary
from support.commands import Argument, run
from support.product import Product
from support.programs import BUILD_TIMEOUT
from support.recording import Recording, Thread

CALLS = "gcc -O1 -g calls.c"
BUSY = "gcc -O1 -g -fno-omit-frame-pointer -pthread busy.c"
ROW = re.compile(r" +([\d.]+)%(?: +[\d.]+%)? +(.*?)  +(\S.*?) +\[(.)\] (.*?) *")


@dataclass
class Section:
    samples: str
    period: int = 0
    rows: Counter = field(default_factory=Counter)  # by command, object, mode and symbol

    @property
    def symbols(self) -> dict[str, float]:
        return {key[3]: share for key, share in self.rows.items()}


def parse_report(text: str) -> dict[str, Section]:
    """A row's share is its first percentage."""
    sections = {}
    for line in text.split("\n"):
        if match := re.fullmatch(r"# Samples: (\S+) +of events? '(.*)'", line):
            section = sections[match[2]] = Section(match[1])
        elif match := re.fullmatch(r"# Event count \(approx.\): (\d+)", line):
            section.period = int(match[1])
        elif match := ROW.fullmatch(line):
            section.rows[match.groups()[1:]] += float(match[1])
    return sections


def perf_report(*options: str) -> dict[str, Section]:
    fixed = "perf report -i perf.data --stdio -g none --no-group --no-inline -s comm,dso,sym"
    text = run(*fixed.split(), *options).stdout
    # perf 7 takes the kernel's callers for user code.
    return parse_report(re.sub(r"(\[kernel\.kallsyms\] +)\[\.\]", r"\1[k]", text))


def record_with_kernel(binary: Binary) -> None:
    run("perf", "record", "--no-bpf-event", "-g", "-e", "cpu-clock", "-o", "perf.data", binary)


def view(profgen: Product, *options: Argument) -> str:
    return profgen.succeeds(*options).stdout.decode()


def report(profgen: Product, *options: Argument) -> Section:
    (section,) = parse_report(view(profgen, *options)).values()
    return section


def folded(profgen: Product, *options: Argument) -> dict[str, int]:
    """Samples by stack."""
    lines = view(profgen, *options, "--format=folded", "--weight=samples").split("\n")[:-1]
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def start(binary: Binary, *events: str, lbr: bool = False, **details) -> Thread:
    """A process in a new recording with call chains."""
    return Recording(*events or ["cycles"], lbr=lbr, chain=True).start(binary, **details)


def after_call(thread: Thread, function: str) -> int:
    """The return address of the first call in `function`."""
    call = next(i for i in thread.program.binary.body(function) if i.is_call)
    return thread.program.bias + call.address + call.size


def pprof_program() -> Path:
    """Debian has only its source. Go's cache makes all builds but the first quick."""
    settings = {
        "GO111MODULE": "off",
        "CGO_ENABLED": "0",
        "GOPATH": "/usr/share/gocode",
        "GOCACHE": str(cache.GO_CACHE),
    }
    command = ("go", "build", "-gcflags=all=-N -l", "github.com/google/pprof")
    options = {"env": os.environ | settings, "timeout": BUILD_TIMEOUT}
    return cache.shared(command, lambda folder: run(*command, cwd=folder, **options)) / "pprof"

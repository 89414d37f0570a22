# SPDX-License-Identifier: GPL-2.0-only
"""Runs BOLT's tools as we advise, and reads what they write."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from support.commands import run

RELOCATIONS = "-Wl,--emit-relocs"
BOLT = ("--format=bolt", "-o", "out.prof")


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    """BOLT's tools tell by their names what to do, so those must have no version."""
    monkeypatch.setenv("PATH", f"/usr/lib/llvm-22/bin:{os.environ['PATH']}")
    monkeypatch.setenv("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu")


def follow_advice(profgen, binary, *options) -> str:
    """Returns what perf2bolt printed."""
    account = profgen.succeeds("--binary", binary, *options).stderr
    (command,) = re.findall(r"^  next: (.*)", account, re.MULTILINE)
    return run("sh", "-c", command).stdout


def counts(fdata: str, numbers: int) -> Counter:
    """The last `numbers` fields of each line, by the fields before them."""
    found = Counter()
    for line in Path(fdata).read_text().splitlines():
        if not line.startswith(("no_lbr", "boltedcollection")):
            place, *values = line.rsplit(" ", numbers)
            found.update({(place, i): int(value) for i, value in enumerate(values)})
    return +found

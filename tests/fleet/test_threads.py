# SPDX-License-Identifier: GPL-2.0-only
"""The number of threads changes no output."""

from pathlib import Path

import pytest

from support import peers
from support.product import USAGE
from support.programs import CLANGXX, SHAPES
from support.walks import wander


@pytest.mark.quick
def test_every_number_of_threads_gives_the_same_bytes(profgen, make):
    """There are two units to read ahead."""
    binary = make(f"{CLANGXX} -gz {SHAPES}")
    wander(binary, samples=5000).write()
    names = ("a.prof", "a.preagg", "a.counts", "a.svg")
    requests = ["--format=text", "-o", "text"]
    for name in names:
        requests += ["--next", "-o", name]

    def outputs(*options):
        profgen.succeeds(*options, *requests)
        return [Path(name).read_bytes() for name in ("text", *names)]

    alone = outputs("--num-threads=1")
    assert alone[0].decode() == peers.expected(binary)
    for threads in (2, 3, 64):
        assert outputs(f"--num-threads={threads}") == alone
        assert outputs(f"--num-threads={threads}", "--binary", binary) == alone


@pytest.mark.parametrize(("threads", "reason"), [(0, "above 0"), (65, "at most 64")])
def test_the_number_has_limits(profgen, mix, threads, reason):
    assert reason in profgen.fails(mix, f"--num-threads={threads}", status=USAGE)

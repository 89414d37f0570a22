# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes duk under GCC."""

import struct

from harness import Bench
from speedups import CONTROL, STACKS, TIMER, build_all, show_speedups, time_builds

ROUNDS = 61


def rename_functions(profile: bytes) -> bytes:
    """-fauto-profile changes the optimisation even when no name matches, as here."""
    start = profile.index(struct.pack("<I", 0xAA000000))
    end = profile.index(struct.pack("<I", 0xAC000000), start)
    names = profile[start:end].replace(b"duk", b"dux").replace(b"main", b"mane")
    return profile[:start] + names + profile[end:]


def run(bench: Bench) -> None:
    duk = bench.workloads.application("duk-gcc")
    branches = bench.profile("branches.gcov", duk.binary(), duk.branch_recording())
    clock = bench.profile("clock.gcov", duk.binary(), duk.clock_recording())
    control = bench.results / "control.gcov"
    control.write_bytes(rename_functions(branches.read_bytes()))

    profiles = {STACKS: branches, TIMER: clock, CONTROL: control}
    options = {label: {"-fauto-profile": profile} for label, profile in profiles.items()}
    show_speedups(bench, {duk.recipe.title: time_builds(bench, duk, build_all(duk, options))})

# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes duk under GCC."""

import os
import struct
from concurrent.futures import ThreadPoolExecutor

from harness import Bench
from speedups import BASE, CONTROL, measure_gains
from workloads import GCC, compile_duk


def rename_functions(profile: bytes) -> bytes:
    """-fauto-profile changes the optimisation even when no name matches, as here."""
    start = profile.index(struct.pack("<I", 0xAA000000))
    end = profile.index(struct.pack("<I", 0xAC000000), start)
    names = profile[start:end].replace(b"duk", b"dux").replace(b"main", b"mane")
    return profile[:start] + names + profile[end:]


def run(bench: Bench) -> None:
    duk = bench.workloads.gcc_duk()
    branches = bench.profile("branches.gcov", duk, bench.workloads.gcc_duk_recording())
    clock = bench.profile("clock.gcov", duk, bench.workloads.gcc_duk_clock_recording())
    control = bench.results / "control.gcov"
    control.write_bytes(rename_functions(branches.read_bytes()))

    profiles = {"branch stacks (simulated)": branches, "cpu-clock": clock, CONTROL: control}
    binaries = {label: profile.with_suffix("") for label, profile in profiles.items()}

    def build(label: str) -> None:
        compile_duk(binaries[label], f"-fauto-profile={profiles[label]}", compiler=GCC)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(build, profiles))
    measure_gains(bench, {BASE: duk} | binaries)

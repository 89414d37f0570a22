# SPDX-License-Identifier: GPL-2.0-only
"""Estimated profiles from about a million real timer samples with call chains."""

from pathlib import Path

from figures import Table
from harness import FLOOR, OURS, TO_FLOOR, Bench, describe

ROUNDS = 7
COLUMNS = ["Timer samples of", OURS, FLOOR, TO_FLOOR]


def run(bench: Bench) -> None:
    workloads, table = bench.workloads, Table(COLUMNS)

    def compare(title: str, recording: Path, binary: Path, *options: str) -> None:
        label, output = describe(title, recording), bench.results / f"{recording.stem}.prof"
        ours = bench.profgen("-i", recording, "--binary", binary, *options, "-o", output)
        table.add(label, *bench.measure(ours, bench.floor(recording)))
        serial = f"{output.stem}-serial.prof"
        alone = bench.profile(serial, binary, recording, *options, "--num-threads=1")
        bench.check_same_bytes(output, alone)

    compare("Duktape", workloads.duk_timer_recording(), workloads.duk())
    debug = f"--debug-binary={workloads.libjvm_debug()}"
    compare("libjvm.so", workloads.jvm_timer_recording(), workloads.libjvm(), debug)
    bench.show(table)

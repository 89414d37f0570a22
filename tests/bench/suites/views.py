# SPDX-License-Identifier: GPL-2.0-only
"""Flame graphs, of deep frame-pointer chains and of stacks that must be unwound."""

from pathlib import Path

from figures import Table
from harness import OURS, Bench, describe
from measure import Job

ROUNDS = 5
PEER = "`perf script`"
COLUMNS = ["A flame graph of", OURS, PEER, f"{PEER} ÷ {OURS}"]


def run(bench: Bench) -> None:
    table = Table(COLUMNS)

    def compare(label: str, recording: Path, inline: bool = True) -> None:
        ours, perfs = ([], []) if inline else (["--inline=0"], ["--no-inline"])
        figures = bench.measure(
            bench.profgen("-i", recording, *ours, "-o", f"{recording.stem}.svg"),
            Job(["perf", "script", "-i", recording, *perfs]),
        )
        table.add(label, *figures)

    rustc, duk = bench.workloads.rustc_recording(), bench.workloads.duk_dwarf_recording()
    compare(describe("rustc, simulated frame-pointer chains", rustc), rustc)
    compare(describe("Duktape, real `--call-graph dwarf`", duk), duk)
    # perf's addr2line could hide the cost of its unwinding.
    compare("The same, without inlined calls", duk, inline=False)
    bench.show(table)

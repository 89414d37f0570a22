# SPDX-License-Identifier: GPL-2.0-only
"""A profile for BOLT from many branch stacks of a small program."""

from collections import Counter
from pathlib import Path

from figures import Table
from harness import FLOOR, OURS, TO_FLOOR, Bench, describe
from measure import Job

ROUNDS = 3
THEN, PEER = "`perf2bolt --pa`", "perf2bolt 22"
COLUMNS = ["Branch stacks of", OURS, THEN, FLOOR, PEER, TO_FLOOR, f"{PEER} ÷ ({OURS} + {THEN})"]
PERF2BOLT = "/usr/lib/llvm-22/bin/perf2bolt"


def edges(fdata: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in fdata.read_text().splitlines():
        edge, _, count = line.rsplit(" ", 2)
        counts[edge] += int(count)
    return counts


def run(bench: Bench) -> None:
    duk, recording = bench.workloads.duk(), bench.workloads.duk_recording("duk-lbr")
    text, our_data, peer_data = (bench.results / n for n in ("ours", "ours.fdata", "peer.fdata"))
    table, label = Table(COLUMNS), describe("Duktape", recording)
    figures = bench.measure(
        bench.profgen("-i", recording, "--binary", duk, "--format=bolt", "-o", text),
        Job([PERF2BOLT, duk, "--pa", "-p", text, "-o", our_data]),
        bench.floor(recording),
        Job([PERF2BOLT, duk, "-p", recording, "-o", peer_data]),
    )
    table.add(label, *figures)
    found, wanted = edges(our_data), edges(peer_data)
    bench.check(bool(wanted) and found == wanted, f"{len(wanted)} edges have the peer's counts")
    bench.show(table)

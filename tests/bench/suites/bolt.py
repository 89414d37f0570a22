# SPDX-License-Identifier: GPL-2.0-only
"""A profile for BOLT from many branch stacks of a small program."""

from collections import Counter
from pathlib import Path

from harness import Bench
from measure import Job

TO_FLOOR = 2.2
TOLERANCE = 0.005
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
    ours, *_, floor = bench.compare(
        recording,
        bench.profgen(
            "perf-profgen", "-i", recording, "--binary", duk, "--format=bolt", "-o", text
        ),
        Job("then perf2bolt --pa", [PERF2BOLT, duk, "--pa", "-p", text, "-o", our_data]),
        Job("perf2bolt 22", [PERF2BOLT, duk, "-p", recording, "-o", peer_data], runs=1),
    )
    bench.expect_at_most(ours, floor, TO_FLOOR)
    found, wanted = edges(our_data), edges(peer_data)
    share = ((found - wanted) + (wanted - found)).total() / wanted.total()
    bench.expect(
        share <= TOLERANCE,
        f"the counts of {len(wanted)} edges differ by {share:.4%}; target {TOLERANCE:.1%}",
    )

# SPDX-License-Identifier: GPL-2.0-only
"""The cost of a second profile, of mispredictions, in the same pass."""

from figures import Table
from harness import Bench, describe

ROUNDS = 7
COLUMNS = ["Two events of", "One profile", "Both", "Both ÷ One profile"]
EXECUTION = ["--perf-event=br_inst_retired.near_taken:upp", "--format=text"]
MISSES = ["--perf-event=br_misp_retired.all_branches:upp", "--leading-ip-only", "--format=text"]


def run(bench: Bench) -> None:
    recording = bench.workloads.duk_recording("duk")
    execution = [f"--perfdata={recording}", f"--binary={bench.workloads.duk()}", *EXECUTION]
    alone, together = bench.results / "alone.prof", bench.results / "together.prof"
    second = ["--next", *MISSES, f"--output={bench.results / 'unpredictable.prof'}"]
    table, label = Table(COLUMNS), describe("Duktape", recording)
    figures = bench.measure(
        bench.profgen(*execution, f"--output={alone}"),
        bench.profgen(*execution, f"--output={together}", *second),
    )
    table.add(label, *figures)
    bench.check_same_bytes(alone, together)
    bench.show(table)

# SPDX-License-Identifier: GPL-2.0-only
"""Context-sensitive profiles from a million samples with both stacks, by lines and by probes."""

from figures import Table
from harness import OURS, Bench, describe
from measure import Job

ROUNDS = 3
TEXT, PEER = "`perf script`", "llvm-profgen 22"
COLUMNS = ["Contexts by", OURS, TEXT, PEER, f"({TEXT} + {PEER}) ÷ {OURS}", f"{PEER} ÷ {OURS}"]
# What llvm-profgen runs on a recording. It then misreads perf 6.1, so it gets corrected text.
PERF_SCRIPT = ["perf", "script", "--show-mmap-events", "-F", "ip,brstack", "-i"]


def run(bench: Bench) -> None:
    workloads, table = bench.workloads, Table(COLUMNS)
    for title, binary in [("DWARF", workloads.duk()), ("Probes", workloads.probed_duk())]:
        recording = workloads.both_stacks_recording(binary)
        script = workloads.both_stacks_script(binary)
        options = [f"--binary={binary}", "--format=text"]
        ours, peers = (bench.results / f"{binary.name}-{name}.prof" for name in ("ours", "peer"))
        label = describe(title, recording)
        figures = bench.measure(
            bench.profgen("-i", recording, *options, "-o", ours),
            Job([*PERF_SCRIPT, recording]),
            Job(["llvm-profgen-22", f"--perfscript={script}", *options, f"--output={peers}"]),
        )
        table.add(label, *figures)
        bench.check_same_bytes(ours, peers)
    bench.show(table)

# SPDX-License-Identifier: GPL-2.0-only
"""What users run every day, on real recordings, beside perf's own tools."""

from pathlib import Path

from figures import Table, rounded
from harness import OURS, Bench, describe
from measure import Job

ROUNDS = 7
PEER = "perf's own tool"
COLUMNS = ["Job", OURS, PEER, f"{OURS} ÷ {PEER}"]


def run(bench: Bench) -> None:
    table = Table(COLUMNS)

    def view(title: str, recording: Path, *options: str) -> None:
        # With inlined calls, perf would take many minutes on clang.
        report = Job(["perf", "report", "--stdio", "--no-inline", "-i", recording])
        figures = bench.measure(bench.profgen("-i", recording, *options), report)
        table.add(describe(title, recording), *figures)

    make, ls = bench.workloads.make_recording(), bench.workloads.ls_recording()
    view("A report on `make -j2`", make)
    view("The page for `make -j2`", make, "-o", "make.html")
    view("pprof for `make -j2`", make, "-o", "make.pb.gz")
    view("A report on `ls`", ls)
    view(
        "A flame graph of clang, by DWARF",
        bench.workloads.clang_dwarf_recording(),
        "-o",
        "clang.svg",
    )
    # `true` may end before its first sample, and we take an empty recording for a failure.
    ours = Job(["sh", "-c", '"$0" record true || :', bench.build / "profgen"])
    # Watching for BPF programs would cost perf a second.
    perfs = Job(["sh", "-c", "perf record --no-bpf-event true"])
    table.add("`record true`", *bench.measure(ours, perfs))
    bench.show(table)
    print(f"The page has {rounded((bench.results / 'make.html').stat().st_size / 2**20, 2)} MB.")

# SPDX-License-Identifier: GPL-2.0-only
"""Execution profiles from many branch stacks, of a small program and of a large C++ library."""

from pathlib import Path

from figures import Table
from harness import FLOOR, OURS, TO_FLOOR, Bench, describe
from measure import Job

ROUNDS = 3
PEER = "llvm-profgen 22"
COLUMNS = ["Branch stacks of", OURS, FLOOR, PEER, TO_FLOOR, f"{PEER} ÷ {OURS}"]


def function_totals(profile: Path) -> dict[bytes, int]:
    with profile.open("rb") as file:
        # NAME:TOTAL:HEAD, where the name may hold colons.
        headers = (line.rsplit(b":", 2) for line in file if not line.startswith(b" "))
        return {name: int(total) for name, total, _ in headers}


def duktape(bench: Bench, table: Table) -> None:
    recording = bench.workloads.duk_recording("duk-lbr")
    label = describe("Duktape", recording)
    options = [f"--binary={bench.workloads.duk()}", "--format=text"]
    ours, peers, bare = (bench.results / f"duk-{name}.prof" for name in ("ours", "peer", "bare"))
    plugin = [f"--dlfilter={bench.build / 'profgen.so'}"]
    plugin += [f"--dlarg={option}" for option in [*options, f"--output={bare}"]]
    *figures, unaided = bench.measure(
        bench.profgen("-i", recording, *options, "-o", ours),
        bench.floor(recording),
        Job(["llvm-profgen-22", f"--perfdata={recording}", *options, f"--output={peers}"]),
        Job(["perf", "script", "-i", recording, *plugin]),
    )
    table.add(label, *figures)
    table.add("The same, under a bare `perf script --dlfilter`", unaided, "", "")
    bench.check_same_bytes(ours, peers)
    bench.check_same_bytes(ours, bare)


def eight_at_once(bench: Bench, table: Table) -> None:
    recording = bench.workloads.duk_recording("duk-eight")
    label = describe("Eight Duktapes at once", recording)
    options = [f"--binary={bench.workloads.duk()}", "--format=text", "--output=eight.prof"]
    figures = bench.measure(bench.profgen("-i", recording, *options), bench.floor(recording))
    table.add(label, *figures, "")


def jvm(bench: Bench, table: Table) -> None:
    workloads = bench.workloads
    recording = workloads.jvm_recording()
    label = describe("libjvm.so", recording)
    options = [f"--perfdata={recording}", "--format=text"]
    stripped = [f"--binary={workloads.libjvm()}", f"--debug-binary={workloads.libjvm_debug()}"]
    whole = f"--binary={workloads.libjvm_unstripped()}"
    our_profile, peer_profile = bench.results / "jvm-ours.prof", bench.results / "jvm-peer.prof"
    figures = bench.measure(
        bench.profgen(*options, *stripped, f"--output={our_profile}"),
        bench.floor(recording),
        Job(["llvm-profgen-22", *options, whole, f"--output={peer_profile}"]),
    )
    table.add(label, *figures)
    ours, peers = function_totals(our_profile), function_totals(peer_profile)
    names = ours.keys() | peers.keys()
    equal = sum(ours.get(name) == peers.get(name) for name in names)
    bench.check(0 < equal == len(names), f"{equal} of {len(names)} function totals are the peer's")


CHOICES = {"duk": duktape, "eight": eight_at_once, "jvm": jvm}


def run(bench: Bench) -> None:
    table = Table(COLUMNS)
    for name in bench.chosen(CHOICES):
        CHOICES[name](bench, table)
    bench.show(table)

# SPDX-License-Identifier: GPL-2.0-only
"""An execution profile of a large C++ library with compressed debug info in a separate file."""

from pathlib import Path

from harness import Bench
from measure import MB

TO_FLOOR = 5.5
TARGET_AGREEMENT = 0.995
DATA_LIMIT = 1024 * MB


def function_totals(profile: Path) -> dict[bytes, int]:
    with profile.open("rb") as file:
        # NAME:TOTAL:HEAD, where the name may hold colons.
        headers = (line.rsplit(b":", 2) for line in file if not line.startswith(b" "))
        return {name: int(total) for name, total, _ in headers}


def expect_same_totals(bench: Bench, our_profile: Path, peer_profile: Path) -> None:
    ours, peers = function_totals(our_profile), function_totals(peer_profile)
    names = ours.keys() | peers.keys()
    equal = sum(ours.get(name) == peers.get(name) for name in names)
    share = equal / len(names)
    bench.expect(
        share >= TARGET_AGREEMENT,
        f"{equal} of {len(names)} function totals ({share:.2%}) equal the peer's;"
        f" target {TARGET_AGREEMENT:.1%}",
    )


def run(bench: Bench) -> None:
    workloads = bench.workloads
    recording = workloads.jvm_recording()
    options = [f"--perfdata={recording}", "--format=text"]
    our_profile, peer_profile = bench.results / "ours.prof", bench.results / "peer.prof"
    ours, _, floor = bench.compare(
        recording,
        bench.profgen(
            "perf-profgen",
            *options,
            f"--binary={workloads.libjvm()}",
            f"--debug-binary={workloads.libjvm_debug()}",
            f"--output={our_profile}",
            data_limit=DATA_LIMIT,
        ),
        bench.llvm_profgen(
            *options, f"--binary={workloads.libjvm_unstripped()}", f"--output={peer_profile}"
        ),
    )
    bench.expect_at_most(ours, floor, TO_FLOOR)
    expect_same_totals(bench, our_profile, peer_profile)

# SPDX-License-Identifier: GPL-2.0-only
"""Skid correction and estimated profiles, against exact counts."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import Bench
from workloads import PROGRAMS, TOOLS

TARGET_MISSES = 0.92
TARGET_LOAD_SHARE = 0.9
TARGET_DUK_LINES = 0.62
UNMOVED = "--skid=none"
BY_IP = ["--leading-ip-only", "--format=text"]
BY_ADDRESS = ["--leading-ip-only", "--skip-symbolization", "--use-offset=0"]


def score(kind: str, binary: Path, simulated: Path, profile: Path) -> float:
    command: list[str | Path] = [TOOLS / "score", kind, binary, f"{simulated}.truth", profile]
    return float(subprocess.check_output(command))


def score_misses(bench: Bench, binary: Path, recording: Path, target: float | None) -> None:
    corrected, raw = (
        score("misses", binary, recording, bench.profile(name, binary, recording, *options))
        for name, options in [
            (f"{recording.stem}.corrected", BY_ADDRESS),
            (f"{recording.stem}.raw", [*BY_ADDRESS, UNMOVED]),
        ]
    )
    claim = f"misses of {recording.stem}: overlap {corrected:.3f}, {raw:.3f} with {UNMOVED}"
    if target:
        bench.expect(corrected >= target, f"{claim}; target {target}")
    else:
        bench.expect(corrected > raw, f"{claim}; target: a gain")


def load_share(profile: Path) -> float:
    """The share of chase()'s hits that are on the line of its load."""
    source = (PROGRAMS / "chase.c").read_text()
    offset = source[source.index("chase(void)") : source.index("/* load */")].count("\n")
    hits: Counter[int] = Counter()
    for body in re.findall(r"^\w*chase.*\n((?: .*\n)*)", profile.read_text(), re.MULTILINE):
        for line, count in re.findall(r"^ (\d+)[.\d]*: (\d+)", body, re.MULTILINE):
            hits[int(line)] += int(count)
    return hits[offset] / max(hits.total(), 1)


def score_stall(bench: Bench) -> None:
    binary = bench.workloads.chase()
    recording = bench.workloads.chase_clock_recording()
    moved = load_share(bench.profile("chase.corrected", binary, recording, *BY_IP))
    raw = load_share(bench.profile("chase.raw", binary, recording, *BY_IP, UNMOVED))
    bench.expect(
        moved >= TARGET_LOAD_SHARE,
        f"pointer chase: {moved:.1%} on the load's line, {raw:.1%} with {UNMOVED};"
        f" target {TARGET_LOAD_SHARE:.0%}",
    )


def score_lines(bench: Bench, binary: Path, clock: Path, simulated: Path, target: float) -> None:
    estimated, raw = (
        score("lines", binary, simulated, bench.profile(name, binary, clock, *options))
        for name, options in [
            (f"{clock.stem}.estimated", ["--format=text"]),
            (f"{clock.stem}.raw", [*BY_IP, UNMOVED]),
        ]
    )
    bench.expect(
        estimated > raw and estimated >= target,
        f"lines of {clock.stem}: overlap {estimated:.3f}, {raw:.3f} for the raw leading IPs;"
        f" target: {target or 'a gain'}",
    )


def run(bench: Bench) -> None:
    workloads = bench.workloads
    duk, cpp = workloads.duk(), workloads.cpp()
    print("  Simulated skid:")
    score_misses(bench, duk, workloads.duk_recording("duk-skid"), TARGET_MISSES)
    for name in ("skid8", "skid40", "geometric40", "late40"):
        score_misses(bench, cpp, workloads.cpp_recording(f"cpp-{name}"), TARGET_MISSES)
    for name in ("plain8", "plain40"):
        score_misses(bench, cpp, workloads.cpp_recording(f"cpp-{name}"), None)
    print("  Real cpu-clock samples:")
    score_stall(bench)
    duk_counts = workloads.duk_recording("duk-skid")
    score_lines(bench, duk, workloads.duk_clock_recording(), duk_counts, TARGET_DUK_LINES)
    cpp_counts = workloads.cpp_recording("cpp-skid8")
    score_lines(bench, cpp, workloads.cpp_clock_recording(), cpp_counts, 0)

# SPDX-License-Identifier: GPL-2.0-only
"""Skid correction and estimated profiles, against exact counts."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import Bench
from steps import PROGRAMS, TOOLS

CHOICES = ["misses", "spe", "timer"]
SKIDDING = ["duk", "ledger", "formulas", "routes"]
# A target of 0 asks only for more than the same skid gives with no branch stack.
TARGETS_OF_ALL: dict[str, float] = {"skid8": 0.93, "skid40": 0.93, "frozen": 0.85, "no-flags": 0}
TARGETS_OF_FORMULAS = {
    "frozen-later": 0.85,
    "frozen-no-flags": 0,
    "stalls": 0.85,
    "geometric": 0.93,
    "late": 0.93,
    "wrong-path": 0.93,
    "varying-period": 0.93,
    "perceptron": 0.93,
}
TARGET_LOAD_SHARE = 0.9
TARGET_TIMER_LINES = {"duk": 0.85, "lua": 0.85, "sqlite": 0.85, "ledger": 0.8, "depots": 0.8}
TARGET_SPE_LINES = 0.95
UNMOVED = "--skid=none"
BY_IP = ["--leading-ip-only", "--format=text"]
BY_ADDRESS = ["--leading-ip-only", "--skip-symbolization", "--use-offset=0"]


def score(kind: str, binary: Path, simulated: Path, profile: Path) -> float:
    command: list[str | Path] = [TOOLS / "score", kind, binary, f"{simulated}.truth", profile]
    return float(subprocess.check_output(command))


def miss_overlap(bench: Bench, program: str, mode: str, *options: str) -> float:
    binary = bench.workloads.program(program)
    recording = bench.workloads.skid_recording(program, mode)
    name = "".join([recording.stem, *options])
    profile = bench.profile(name, binary, recording, *BY_ADDRESS, *options)
    return score("misses", binary, recording, profile)


def score_misses(bench: Bench, program: str, targets: dict[str, float]) -> None:
    plain = miss_overlap(bench, program, "no-stack")
    raw = miss_overlap(bench, program, "no-stack", UNMOVED)
    bench.expect(
        plain > raw,
        f"misses of {program}, no-stack: overlap {plain:.3f}, {raw:.3f} with {UNMOVED};"
        " target: a gain",
    )
    for mode, target in targets.items():
        overlap = miss_overlap(bench, program, mode)
        bench.expect(
            overlap >= max(target, plain),
            f"misses of {program}, {mode}: overlap {overlap:.3f};"
            f" target: {target or 'that of no-stack'}",
        )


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


def score_timer(bench: Bench, binary: Path, clock: Path, simulated: Path, target: float) -> None:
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
        f" target: {target}",
    )


def score_spe(bench: Bench, program: str) -> None:
    binary, recording = bench.workloads.program(program), bench.workloads.spe_recording(program)
    lines = bench.profile(f"{recording.stem}.lines", binary, recording, "--format=text")
    misses = bench.profile(f"{recording.stem}.misses", binary, recording, *BY_ADDRESS)
    overlap = score("lines", binary, recording, lines)
    bench.expect(
        overlap >= TARGET_SPE_LINES,
        f"lines of {program}: overlap {overlap:.3f}, and of misses"
        f" {score('misses', binary, recording, misses):.3f}; target {TARGET_SPE_LINES}",
    )


def run(bench: Bench) -> None:
    workloads = bench.workloads
    if "misses" in bench.chosen(CHOICES):
        print("  Simulated mispredictions and skid:")
        for program in SKIDDING:
            more = TARGETS_OF_FORMULAS if program == "formulas" else {}
            score_misses(bench, program, TARGETS_OF_ALL | more)
    if "spe" in bench.chosen(CHOICES):
        print("  Simulated SPE:")
        for program in TARGET_TIMER_LINES:
            score_spe(bench, program)
    if "timer" in bench.chosen(CHOICES):
        print("  Real cpu-clock samples:")
        score_stall(bench)
        for program, target in TARGET_TIMER_LINES.items():
            clock, counts = workloads.clock_recording(program), workloads.spe_recording(program)
            score_timer(bench, workloads.program(program), clock, counts, target)

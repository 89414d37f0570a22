# SPDX-License-Identifier: GPL-2.0-only
"""Skid correction and estimated profiles, against exact counts."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import Bench
from steps import PROGRAMS, TOOLS
from workloads import SKID_MODES

CHOICES = ["misses", "spe", "timer"]
SKIDDING = ["duk", "ledger", "formulas", "routes"]
MODES_OF_ALL = ["skid8", "skid40", "frozen", "no-flags", "no-stack"]
ESTIMATED = ["duk", "lua", "sqlite", "ledger", "depots"]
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


def score_misses(bench: Bench, program: str) -> None:
    for mode in SKID_MODES if program == "formulas" else MODES_OF_ALL:
        print(f"    misses of {program}, {mode}: overlap {miss_overlap(bench, program, mode):.3f}")
    raw = miss_overlap(bench, program, "no-stack", UNMOVED)
    print(f"    misses of {program}, no-stack, {UNMOVED}: overlap {raw:.3f}")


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
    print(f"    pointer chase: {moved:.1%} on the load's line, {raw:.1%} with {UNMOVED}")


def score_timer(bench: Bench, binary: Path, clock: Path, simulated: Path) -> None:
    estimated, raw = (
        score("lines", binary, simulated, bench.profile(name, binary, clock, *options))
        for name, options in [
            (f"{clock.stem}.estimated", ["--format=text"]),
            (f"{clock.stem}.raw", [*BY_IP, UNMOVED]),
        ]
    )
    print(f"    lines of {clock.stem}: overlap {estimated:.3f}, {raw:.3f} for the raw leading IPs")


def score_spe(bench: Bench, program: str) -> None:
    binary, recording = bench.workloads.program(program), bench.workloads.spe_recording(program)
    lines = bench.profile(f"{recording.stem}.lines", binary, recording, "--format=text")
    misses = bench.profile(f"{recording.stem}.misses", binary, recording, *BY_ADDRESS)
    print(
        f"    lines of {program}: overlap {score('lines', binary, recording, lines):.3f},"
        f" and of misses {score('misses', binary, recording, misses):.3f}"
    )


def run(bench: Bench) -> None:
    workloads = bench.workloads
    if "misses" in bench.chosen(CHOICES):
        print("  Simulated mispredictions and skid:")
        for program in SKIDDING:
            score_misses(bench, program)
    if "spe" in bench.chosen(CHOICES):
        print("  Simulated SPE:")
        for program in ESTIMATED:
            score_spe(bench, program)
    if "timer" in bench.chosen(CHOICES):
        print("  Real cpu-clock samples:")
        score_stall(bench)
        for program in ESTIMATED:
            clock, counts = workloads.clock_recording(program), workloads.spe_recording(program)
            score_timer(bench, workloads.program(program), clock, counts)

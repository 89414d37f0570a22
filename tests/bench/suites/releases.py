# SPDX-License-Identifier: GPL-2.0-only
"""How much of its gain a profile of Debian 12's release keeps when it builds Debian 13's."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from applications import LARGE, RECIPES, Application
from figures import Table
from harness import Bench
from speedups import BASE, speedup, time_builds
from suites import layout

ROUNDS = 101
PROGRAMS = {"sqlite": RECIPES["sqlite"], "redis": LARGE["redis"]}
CHOICES = [*PROGRAMS]
OLD, NEW = "bookworm", "trixie"
FRESH, UNMATCHED, MATCHED = "A fresh profile", "The old one", "The old one, matched"
COMMON = ("-O2", "-fuse-ld=lld", "-gline-tables-only", "-funique-internal-linkage-names")


def llvm(*options: str) -> tuple[str, ...]:
    """With LTO, the linker needs them too."""
    return tuple(f"{way}{option}" for option in options for way in ("-mllvm=", "-Wl,-mllvm,"))


@dataclass(frozen=True)
class Way:
    sampling: tuple[str, ...]
    unmatched: tuple[str, ...]
    matched: tuple[str, ...]


LINES = (
    *("-fdebug-info-for-profiling", "-ffunction-sections", "-Wl,--emit-relocs"),
    *("-fbasic-block-address-map", "-Wl,--lto-basic-block-address-map", *llvm("-emit-bb-hash")),
)
SAMPLES = {
    "lines": Way(LINES, (), llvm("-salvage-stale-profile", "-salvage-unused-profile")),
    "probes": Way(("-fpseudo-probe-for-profiling",), llvm("-salvage-stale-profile=0"), ()),
}
LAYOUTS = {
    "Propeller": (
        layout.propeller,
        llvm("-basic-block-section-match-infer", "-propeller-infer-threshold=0.3"),
    ),
    "BOLT": (layout.bolt, ("-infer-stale-profile",)),
}


def release(bench: Bench, program: str, way: str, suite: str) -> Application:
    recipe = PROGRAMS[program]
    lto = [flag for flag in recipe.compiler if flag.startswith("-flto")]
    recipe = replace(
        recipe,
        arguments=partial(recipe.arguments, release=suite),
        compiler=("clang-22", *COMMON, *lto),
        sampling=SAMPLES[way].sampling,
    )
    return Application(bench.workloads.folder, f"{program}-{suite}-{way}", recipe)


def sample_gains(bench: Bench, program: str, way: str) -> list[float]:
    old, new = (release(bench, program, way, suite) for suite in (OLD, NEW))
    stale, fresh = (layout.profile(bench, each, "run-ahead") for each in (old, new))
    builds = {
        FRESH: (fresh, ()),
        UNMATCHED: (stale, SAMPLES[way].unmatched),
        MATCHED: (stale, SAMPLES[way].matched),
    }

    def build(label: str) -> Path:
        profile, flags = builds[label]
        return new.recompiled({"-fprofile-sample-use": profile}, *flags)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        binaries = dict(zip(builds, pool.map(build, builds), strict=True))
    rounds = time_builds(bench, new, {BASE: new.binary()} | binaries)
    return [speedup(rounds, label) - 1 for label in builds]


def layout_gains(bench: Bench, program: str, optimiser: str) -> list[float]:
    old, new = (release(bench, program, "lines", suite) for suite in (OLD, NEW))
    optimise, matching = LAYOUTS[optimiser]
    return [
        layout.share_removed(new, optimise(bench, recorded, "run-ahead", new, *flags))
        for recorded, flags in ((new, ()), (old, ()), (old, matching))
    ]


def run(bench: Bench) -> None:
    table = Table(["Gain, and the share that is kept", FRESH, UNMATCHED, MATCHED])
    for program in bench.chosen(PROGRAMS):
        rows = {f"speed, by {way}": sample_gains(bench, program, way) for way in SAMPLES}
        for optimiser in LAYOUTS:
            rows[f"taken branches, by {optimiser}"] = layout_gains(bench, program, optimiser)
        for title, (fresh, *others) in rows.items():
            kept = (f"{gain:.1%} ({gain / fresh:.0%})" for gain in others)
            table.add(f"{PROGRAMS[program].title}: {title}", f"{fresh:.1%}", *kept)
    bench.show(table)

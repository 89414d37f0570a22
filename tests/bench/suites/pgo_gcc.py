# SPDX-License-Identifier: GPL-2.0-only
"""How much faster each kind of profile makes three programs under GCC 16, from conda-forge."""

from dataclasses import replace
from pathlib import Path

from applications import RECIPES, Application
from harness import Bench
from speedups import show_speedups
from steps import is_stale
from steps import run as run_step
from suites import pgo

ROUNDS = 101
CHOICES = [*RECIPES]


def fetch_gcc(prefix: Path) -> Path:
    gcc = prefix / "bin/x86_64-conda-linux-gnu-gcc"
    if is_stale(gcc):
        packages = ("gcc_impl_linux-64=16", "gxx_impl_linux-64=16")
        run_step("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *packages)
    return gcc


def run(bench: Bench) -> None:
    compiler = (str(fetch_gcc(bench.build / "tools/gcc-16")), "-O2", "-g", "-Wl,--build-id")
    rounds = {}
    for name in bench.chosen(RECIPES):
        recipe = replace(RECIPES[name], compiler=compiler)
        application = Application(bench.workloads.folder, f"{name}-gcc-16", recipe)
        rounds[recipe.title] = pgo.compare(bench, application, "-fauto-profile", ".gcov")
    show_speedups(bench, rounds)

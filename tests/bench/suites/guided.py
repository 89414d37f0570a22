# SPDX-License-Identifier: GPL-2.0-only
"""How much faster a running server gets by the steps of docs/guide.md."""

import os
import subprocess
import sys

from harness import Bench
from speedups import BASE, show_speedups, time_commands
from steps import TOOLS
from steps import run as run_step

sys.path.append(str(TOOLS))

import guide

ROUNDS = 21


def run(bench: Bench) -> None:
    prefix, folder = bench.results / "prefix", bench.results / "project"
    build = os.path.relpath(bench.build, guide.CHECKOUT)
    run_step("make", "-C", guide.CHECKOUT, f"O={build}", "install", f"prefix={prefix}")
    env = os.environ | {"PATH": guide.search_path(prefix)}

    def shell(commands: str) -> None:
        subprocess.run(
            ["sh", "-ec", commands], cwd=folder, env=env, capture_output=True, check=True
        )

    builds = guide.follow(folder, shell)
    builds = {BASE: builds.pop("first")} | builds
    ask = ["sh", "-c", 'echo 5000000 | "$0"']
    rounds = time_commands(bench, {label: [*ask, server] for label, server in builds.items()})
    show_speedups(bench, {"The server": rounds})

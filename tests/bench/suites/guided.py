# SPDX-License-Identifier: GPL-2.0-only
"""How much faster a running server gets by the steps of docs/guide.md."""

import os
import subprocess
import sys

from harness import Bench
from measure import Job
from speedups import BASE, speedup, time_jobs
from steps import TOOLS
from steps import run as run_step

sys.path.append(str(TOOLS))

import guide

SECONDS = 10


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
    jobs = [Job(label, [*ask, server], poll_seconds=1) for label, server in builds.items()]
    gain = speedup(time_jobs(bench, "The server", jobs, SECONDS), "optimised")
    bench.expect(gain.low > 1, f"the second build is {gain:.2f} times as fast; target: a gain")

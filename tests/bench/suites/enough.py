# SPDX-License-Identifier: GPL-2.0-only
"""What a profile gains with fewer samples, and whether it is called thin."""

import re
import subprocess

from applications import Application
from figures import Table
from harness import Bench
from speedups import BASE, speedup, time_builds

ROUNDS = 61
PROGRAMS = ["cpython", "redis"]
CHOICES = PROGRAMS
# Lower rates over the whole run, since its first moments would be another workload.
RATES = [
    ("--burst-rate=2", "--freq=20"),
    ("--burst-rate=12", "--freq=150"),
    ("--burst-rate=60", "--freq=1000"),
    (),
]
KINDS = {"bursts": (), "timer samples": ("--perf-event=cpu-clock",)}


def add_rows(bench: Bench, application: Application, table: Table) -> None:
    profgen, profile = bench.build / "profgen", bench.results / "profile"
    builds, verdicts = {BASE: application.binary()}, {}
    for kind, event in KINDS.items():
        for rates in RATES:
            recording = application.burst_recording(profgen, *rates)
            job = bench.profgen(
                "-v", "-i", recording, "--binary", builds[BASE], *event, "-o", profile
            )
            said = subprocess.run(job.command, capture_output=True, text=True, check=True).stderr
            label = f"{int(re.findall(r'([0-9]+) used', said)[0]):,} {kind}"
            builds[label] = application.recompiled({"-fprofile-sample-use": profile})
            verdicts[label] = [
                "".join(re.findall(r"agree on ([0-9]+%)", said)),
                "Yes" if re.search("is thin|density is low", said) else "No",
            ]
    rounds = time_builds(bench, application, builds)
    for label, verdict in verdicts.items():
        table.add(application.recipe.title, label, *verdict, f"{speedup(rounds, label):.3f}")


def run(bench: Bench) -> None:
    table = Table(["Program", "Profile from", "Agreement", "Called thin", "Speed-up"])
    for name in bench.chosen(PROGRAMS):
        add_rows(bench, bench.workloads.application(name), table)
    bench.show(table)

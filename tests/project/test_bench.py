# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's rounds, statistics and verdicts. Every time here is made up."""

import runpy
import sys
from types import SimpleNamespace

import pytest

from support.commands import CHECKOUT

sys.path.append(str(CHECKOUT / "tests/bench"))

import figures
import harness
import measure
import speedups

RUN = runpy.run_path(str(CHECKOUT / "tests/bench/run"))
OURS, PEER = measure.Job(["ours"]), measure.Job(["peer"])


@pytest.fixture
def clock(monkeypatch):
    """A command takes the next of its `times`, and twice that in CPU time. `ran` has the order."""
    clock = SimpleNamespace(times={}, ran=[])

    def run_once(job, _):
        clock.ran.append(job.command[0])
        seconds = clock.times[job.command[0]].pop(0)
        return measure.Cost(seconds, 2 * seconds, round(seconds * figures.MB))

    monkeypatch.setattr(measure, "run_once", run_once)
    monkeypatch.setattr(speedups, "run_once", run_once)
    monkeypatch.setattr(harness.os, "sync", lambda: None)
    return clock


def bench(rounds):
    return harness.Bench(build=None, workloads=None, results=None, rounds=rounds)


@pytest.mark.quick
def test_a_table_has_the_medians_of_interleaved_rounds(clock):
    clock.times = {"ours": [3, 2, 1], "peer": [10, 90, 50]}
    table = figures.Table(["Job", "Ours", "Peer", "Peer ÷ Ours"])
    table.add("One", *bench(3).measure(OURS, PEER))
    assert clock.ran == ["ours", "peer"] * 3
    assert str(table).splitlines() == [
        "| Job | Ours | Peer | Peer ÷ Ours |",
        "| --- | --- | --- | --- |",
        "| One | 2.00 s, 3 MB | 50.0 s, 90 MB | 25 |",
        "",
        "Medians of 3 rounds. Rounds typically differ by up to 65%, and at worst by 80%.",
    ]


def test_cpu_time_can_replace_the_wall_clock(clock):
    clock.times = {"ours": [3, 2, 1]}
    assert bench(3).measure(OURS, cpu_time=True)[0].seconds == 4


@pytest.mark.quick
def test_a_ratio_is_of_the_printed_times():
    table = figures.Table(["A", "B", "C", "(A + B) ÷ C"])
    table.add(figures.Figure([1.004]), figures.Figure([1.244]), figures.Figure([0.99551]))
    table.add("1,500 s", "500 s", "2 s")
    table.add("1 s", "", "2 s")
    # The times themselves give 2.258.
    assert table.rows[0] == ["1.00 s", "1.24 s", "0.996 s", "2.2"]
    assert [row[-1] for row in table.rows[1:]] == ["1,000", ""]


def test_a_speedup_compares_builds_within_each_round(clock):
    clock.times = {"plain": [2, 30, 5], "optimised": [1, 15, 10]}
    rounds = speedups.time_commands(bench(3), {speedups.BASE: ["plain"], "PGO": ["optimised"]})
    assert len(clock.ran) == 6
    assert speedups.speedup(rounds, "PGO") == 2


@pytest.mark.parametrize("right", [True, False])
def test_only_a_wrong_result_fails_a_suite(clock, monkeypatch, tmp_path, right):
    def run(bench):
        bench.measure(OURS, PEER)
        bench.check(right, "the profiles agree")

    clock.times = {"ours": [1000] * 9, "peer": [1] * 9}
    monkeypatch.setitem(RUN["SUITES"], "slow", SimpleNamespace(__doc__="Slow", ROUNDS=2, run=run))
    assert RUN["run_suite"]("slow", tmp_path, tmp_path, None) == right
    assert clock.ran == ["ours", "peer"] * 2


@pytest.mark.parametrize("suite", RUN["TIMING"])
def test_the_manual_has_the_tables_that_a_suite_prints(suite):
    tables = [value for name, value in vars(RUN["TIMING"][suite]).items() if "COLUMNS" in name]
    assert tables
    for columns in tables:
        assert f"\n{figures.Table(columns)}\n|" in (CHECKOUT / "docs/performance.md").read_text()

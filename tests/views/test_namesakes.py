# SPDX-License-Identifier: GPL-2.0-only
"""Overloads and static functions of one name, in the page and the flame graph."""

import re
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.views import start, view

SOURCES = {
    "a.cc": """extern volatile int sink;
        void work(int x) { sink = x; }
        void work(long x) { sink = -x; }
        static inline __attribute__((always_inline)) void step() { sink = 4; }
        extern "C" void in_a() { step(); }
    """,
    "b.cc": """volatile int sink;
        int main() {}

        static inline __attribute__((always_inline)) void step() { sink = 5; }
        extern "C" void in_b() { step(); }
    """,
}


def table(text: str, name: str) -> list[list[str]]:
    rows = re.search(rf'<metadata class="{name}">(.*?)</metadata>', text, re.S)[1]
    return [row.split("\t") for row in rows.splitlines()]


@pytest.fixture(params=["g++", "clang++-22"])
def namesakes(request):
    for name, text in SOURCES.items():
        Path(name).write_text(text)
    run(request.param, "-O1", "-g", "-fcf-protection=none", *SOURCES, "-o", "app")
    thread = start(Binary(Path("app").absolute()))
    for times, function in enumerate(["_Z4worki", "_Z4workl", "in_a", "in_b"], 1):
        thread.visit(function, times)
    thread.recording.write()


@pytest.mark.parametrize("form", ["html", "flamegraph"])
def test_each_has_its_own_place_and_cost(profgen, namesakes, form):
    text = view(profgen, f"--format={form}", "--weight=samples")
    functions = [
        (name, f"{Path(file).name}:{at}") for _, name, _, file, at in table(text, "functions")
    ]
    sites = [functions[int(row[0])] for row in table(text, "sites")]
    costs = {sites[int(row[1])]: int(row[3]) for row in table(text, "frames") if row[2:]}

    assert costs == {
        ("work", "a.cc:2"): 1,
        ("work", "a.cc:3"): 2,
        ("step", "a.cc:4"): 3,
        ("step", "b.cc:4"): 4,
    }


@pytest.mark.quick
def test_a_comparison_gives_no_place_to_a_shared_name(profgen, namesakes):
    text = view(profgen, "diff", "perf.data", "perf.data", "--format=flamegraph")
    files = {name: Path(file).name for _, name, _, file, _ in table(text, "functions")}
    assert (files["work"], files["step"], files["in_b"]) == ("app", "app", "b.cc")

# SPDX-License-Identifier: GPL-2.0-only
"""`perf profgen diff`, against perf diff and known costs."""

import csv
import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import scenes
from support.binary import Binary
from support.commands import run
from support.product import USAGE
from support.programs import CLANG
from support.recording import record
from support.views import start, view

STAGES = "gcc -O1 -g -fno-omit-frame-pointer stages.c"


def rows(profgen, *options: str) -> list[list[str]]:
    text = view(profgen, "diff", *options)
    return [re.split(r"  +", line.strip()) for line in text.splitlines() if line[0] != "#"]


@pytest.mark.parametrize("names", [("app", "app"), ("before", "after")])
def test_the_function_that_became_slow_is_first(profgen, make, names):
    for name, slowdown, output in zip(names, (1, 4), ("old.data", "new.data"), strict=True):
        Path(name).unlink(missing_ok=True)
        shutil.copy(make(f"{STAGES} -DSLOWDOWN={slowdown}"), name)
        record(f"./{name}", options="-g -c 100000")
        Path("perf.data").rename(output)
    ours = rows(profgen, "old.data", "new.data", "--skid=none")

    # From 1 part in 8 to 4 in 11.
    assert ours[0][-1] == "plan" and float(ours[0][0][:-1]) == pytest.approx(23.9, abs=8)
    assert re.fullmatch(r"\+[\d.]+ ms", rows(profgen, "old.data", "new.data", "--absolute")[0][0])
    stacks = view(profgen, "diff", "old.data", "new.data", "--format=folded")
    assert re.search(rf"^{names[1]};.*plan;churn [1-9]\d* [1-9]\d*$", stacks, re.M)
    theirs = run("perf", "diff", "-s", "symbol", "old.data", "new.data").stdout
    for change, old, _, _, name in ours[:3] if names[0] == names[1] else []:
        found = re.search(rf"^ +([\d.]+%) +([-+][\d.]+%) +\[\.\] {name}$", theirs, re.M)
        assert (old, change) == found.groups()


@pytest.mark.quick
def test_signs_shares_and_costs(profgen, leaves):
    scenes.change(leaves)
    profgen.succeeds("-i", "old", "-o", "old.counts")

    assert (
        rows(profgen, "old", "new")
        == rows(profgen, "old.counts", "new")
        == [
            ["+50.00%", "0.00%", "50.00%", leaves.path.name, "delta"],
            ["-25.00%", "50.00%", "25.00%", leaves.path.name, "alpha"],
            ["-25.00%", "25.00%", "0.00%", leaves.path.name, "beta"],
            ["+0.00%", "25.00%", "25.00%", leaves.path.name, "main"],
        ]
    )
    assert [
        (row[0], row[-1]) for row in rows(profgen, "old", "new", "--absolute", "--percent-limit=1")
    ] == [("+400", "delta"), ("+100", "main"), ("-100", "beta")]
    assert rows(profgen, "old", "new", "--group-by=command", "--absolute") == [
        ["+400", "400", "800", "app"]
    ]
    assert rows(profgen, "old", "new", "--children", "--absolute")[0][::4] == ["+400", "delta"]
    assert view(profgen, "diff", "old", "new", "--format=folded", "--ignore=delta") == (
        "app;main 100 200\napp;main;alpha 200 200\napp;main;beta 100 0\n"
    )
    assert re.search(
        r"old: 3 samples seen.*\n  new: 3 samples",
        profgen.succeeds("diff", "old", "new").stderr,
        re.S,
    )


def test_tables_for_programs_have_both_changes(profgen, leaves):
    scenes.change(leaves, times=1000)
    (event,) = json.loads(view(profgen, "diff", "old", "new", "--format=json"))["events"]
    lines = view(profgen, "diff", "old", "new", "--format=csv", "--absolute").splitlines()
    members = "self_change", "total_change", "self_is_noise", "old_total", "total"

    assert (event["compares"], event["old_event_weight"]) == ("shares", 400_000)
    assert {row["function"]: [row[member] for member in members] for row in event["rows"]} == {
        "delta": [50, 50, False, 0, 400_000],
        "alpha": [-25, -25, False, 200_000, 200_000],
        "beta": [-25, -25, False, 100_000, 0],
        "main": [0, 0, True, 400_000, 800_000],
    }
    main = next(row for row in csv.DictReader(lines) if row["function"] == "main")
    assert [main[member] for member in members] == ["100000", "400000", "false", "400000", "800000"]


@pytest.mark.parametrize("options", [(), ("--absolute",)])
def test_noise_is_set_apart_and_a_real_change_is_not(profgen, leaves, options):
    """300 commands have the same true cost in both, and one has 30% more."""
    chance = random.Random(1)
    for name, period, extra in ("old", 100, 1), ("new", 250, 1.3):
        first = start(leaves)
        costs = [3000] * 300 + [100_000 * extra]
        drawn = Counter(chance.choices(range(301), costs, k=round(sum(costs) / period)))
        for number, times in drawn.items():
            thread = first.fork()
            thread.rename(f"c{number}")
            thread.visit("alpha", times, period=period)
        first.recording.write(name)
    text = view(profgen, "diff", "old", "new", "--group-by=command", *options)
    real = re.findall(r" (c\d+)$", text.split("# Sampling noise")[0], re.M)
    assert real[0] == "c300" and len(real) <= 4


@pytest.mark.quick
def test_a_clone_is_its_function(profgen):
    for name, suffix in ("old", ".isra.0"), ("new", ".llvm.123"):
        scenes.hostile(f"work{suffix}")
        Path("perf.data").rename(name)
        run("perf", "buildid-cache", "-a", f"./b{scenes.HOSTILE}")
    assert [row[-1] for row in rows(profgen, "old", "new")] == ["work"]


def test_names_stay_text(profgen):
    scenes.hostile()
    assert rows(profgen, "perf.data", "perf.data")[0][-1] == f"f{scenes.SHOWN}"


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("old", USAGE, "diff OLD NEW"),
        ("old new --format=pprof", USAGE, "choose report, html"),
        ("old new --group-by=line", USAGE, "compares by name"),
        ("old absent", 1, "cannot read absent"),
        ("old new --focus=nowhere", 1, "the profile would be empty"),
        ("old timer --absolute", 1, "cannot compare events of cycles with nanoseconds"),
        ("old new --binary=/bin/sh", 1, "has no samples"),
    ],
)
def test_refusals(profgen, leaves, make, line, status, words):
    scenes.change(leaves)
    if "timer" in line:
        record(make(STAGES))
        Path("perf.data").rename("timer")
    command = (profgen.build.driver, "diff", *line.split(), "-o", profgen.OUTPUT)
    assert words in profgen.command_fails(*command, status=status)


def test_a_focus_that_is_new_or_gone(profgen, leaves):
    scenes.change(leaves)

    assert rows(profgen, "old", "new", "--focus=^delta$") == [
        ["+100.00%", "0.00%", "100.00%", leaves.path.name, "delta"]
    ]
    assert rows(profgen, "old", "new", "--focus=^beta$", "--absolute")[0][::4] == ["-100", "beta"]
    assert rows(profgen, "old", "new", "--focus=^delta$", "--absolute")[0][::4] == ["+400", "delta"]
    assert view(profgen, "diff", "old", "new", "--format=folded", "--focus=^beta$") == (
        "app;main;beta 100 0\n"
    )
    for name, change in ("delta", "change8"), ("beta", "change0"):
        picture = view(profgen, "diff", "old", "new", "--format=flamegraph", f"--focus=^{name}$")
        assert re.search(rf'class="{change}"[^>]* width="1179.5"[^>]*><text[^>]*>{name}<', picture)


def test_an_option_that_no_comparison_heeds(profgen, leaves):
    scenes.change(leaves)
    assert "diff ignores --tree" in profgen.succeeds("diff", "old", "new", "--tree=none").warnings


@pytest.fixture
def rebuilt(make):
    """Writes ./old and ./new, of two builds that were both ./app. Gives the first build."""
    builds = [make(f"{CLANG} {flags} leaves.c") for flags in ("", "-Dbeta=two")]
    for name, build in zip(("old", "new"), builds, strict=True):
        shutil.copy(build, "app")
        thread = start(Binary(Path("app").absolute()))
        thread.visit("alpha", 3)
        thread.visit("delta", 1 if name == "old" else 3)
        thread.recording.write(name)
    return builds[0]


@pytest.mark.parametrize("line", ["old new", "new old", "old new --focus=alpha", "old old"])
def test_a_side_without_names_is_refused(profgen, rebuilt, line):
    command = (profgen.build.driver, "diff", *line.split(), "-o", profgen.OUTPUT)
    side = "new" if line == "new old" else "old"
    assert f"100.0% of the {side} samples have no names" in profgen.command_fails(*command)


def test_the_ways_out_for_a_side_without_names(profgen, rebuilt):
    right = [["+25.00%", "delta"], ["-25.00%", "alpha"]]

    assert rows(profgen, "old", "new", "--group-by=object")[0][0] == "+0.00%"
    assert [row[::4] for row in rows(profgen, "old", "new", "--binary", rebuilt)] == right
    run("perf", "buildid-cache", "-a", rebuilt)
    assert [row[::4] for row in rows(profgen, "old", "new")] == right
    assert not profgen.succeeds("diff", "old", "new", "--strict").warnings
    lines = view(profgen, "-i", "old", "--format=annotate")
    assert re.search(r"75.00% +\d+ +sink = 1;", lines)


def test_a_stripped_side_is_refused(profgen, leaves, make):
    other = make(f"{CLANG} -Dbeta=two leaves.c", "leaves")
    for name, build in ("old", Binary(Path(shutil.copy(other, ".")).absolute())), ("new", leaves):
        thread = start(build)
        thread.visit("alpha")
        thread.recording.write(name)
    run("strip", "leaves")
    command = (profgen.build.driver, "diff", "old", "new", "-o", profgen.OUTPUT)

    assert "lacks symbols" in profgen.command_fails(*command)
    assert rows(profgen, "old", "new", "--debug-dir", other.path.parent)[0][-1] == "alpha"

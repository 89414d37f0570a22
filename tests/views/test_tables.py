# SPDX-License-Identifier: GPL-2.0-only
"""JSON and CSV, as Python's readers take them."""

import csv
import json
import re
import struct
from pathlib import Path

import pytest

from support import scenes
from support.commands import CHECKOUT
from support.views import CALLS, start


def write(profgen, *options: str) -> tuple[dict, list[dict]]:
    profgen.succeeds(*options, "-o", "out.JSON", "--next", *options, "-o", "out.csv")
    with open("out.csv", encoding="utf-8", newline="") as table:
        return json.loads(Path("out.JSON").read_bytes()), list(csv.DictReader(table, strict=True))


@pytest.mark.quick
def test_costs(profgen, make):
    scenes.calls(make(CALLS))
    document, _ = write(profgen)
    cycles, faults = document["events"]

    assert (cycles["event"], cycles["unit"], cycles["event_weight"], faults["event_samples"]) == (
        "cycles",
        "events",
        1000,
        3,
    )
    assert [
        (row["function"], row["self"], row["total"], row["total_samples"]) for row in cycles["rows"]
    ] == [("leaf", 700, 700, 6), ("outer", 300, 900, 8), ("main", 0, 1000, 9)]
    assert write(profgen, "--children")[0]["events"][0]["rows"][0]["function"] == "main"


@pytest.mark.parametrize(
    ("grouping", "known"),
    [
        ("function", "command object function symbol file line"),
        ("line", "command object function symbol file line"),
        ("instruction", "command object function symbol file line address"),
        ("object", "object"),
        ("file", "file"),
        ("command", "command"),
        ("thread", "command thread"),
    ],
)
def test_both_have_the_same_fields_and_the_manual_lists_them(profgen, make, grouping, known):
    scenes.calls(make(CALLS))
    document, table = write(profgen, f"--group-by={grouping}")
    del document["account"]["notes"]
    flat = [
        row | event | document["account"]
        for event in document["events"]
        for row in event.pop("rows")
    ]

    assert table == [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in flat
    ]
    assert [key for key in list(table[0])[:8] if table[0][key]] == known.split()
    assert sum(row["self"] for row in flat if row["event"] == "cycles") == 1000
    assert set(table[0]) <= set(re.findall(r"`(\w+)`", (CHECKOUT / "docs/viewers.md").read_text()))


@pytest.mark.quick
def test_the_account(profgen, leaves):
    thread = start(leaves)
    thread.visit("alpha", 99)
    thread.visit("beta")
    record_lost = 2
    thread.announce(record_lost, 0, struct.pack("<QQ", 1, 4))
    thread.recording.write()
    account = write(profgen, "--ignore=beta")[0]["account"]

    assert account.pop("notes")[-1] == "1 dropped (1.0%): matched --ignore"
    assert account == {
        "seen": 100,
        "used": 99,
        "dropped": 1,
        "lost": 4,
    }
    profgen.succeeds("-o", "a.counts")
    merged = json.loads(profgen.succeeds("merge", "a.counts", "--format=json").stdout)
    assert merged["account"]["lost"] == 4


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        (f"f{scenes.HOSTILE}\\</script>", f"f{scenes.SHOWN}\\</script>"),
        *((name, f"'{name}") for name in ("+1+1", "-A1", "@SUM(1)", " +A1", "1e5", "TRUE", "'a")),
        ("a;+A1", r"a\x3b+A1"),
    ],
)
def test_names_stay_text(profgen, name, cell):
    scenes.hostile(name)
    document, table = write(profgen)

    assert table[0]["function"] == cell and table[0]["command"] == scenes.SHOWN
    assert document["events"][0]["rows"][0]["function"] == name.replace(
        scenes.HOSTILE, scenes.SHOWN
    )
    assert b"<" not in Path("out.JSON").read_bytes()

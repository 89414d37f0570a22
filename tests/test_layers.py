# SPDX-License-Identifier: GPL-2.0-only
"""Includes point down the table of layers in the manual, and never in a circle."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

from support.commands import CHECKOUT

MANUAL = (CHECKOUT / "docs/architecture.md").read_text()
LAYERS = re.findall(r"^\| `(\w+)` \|", MANUAL, re.MULTILINE)
SOURCES = {path.stem: path for path in CHECKOUT.glob("plugin/*/*.c")}
HEADERS = {path.stem: path for path in CHECKOUT.glob("include/profgen/*.h")}


def includes(path: Path) -> set[str]:
    return set(re.findall(r"^#include <profgen/(\w+)\.h>", path.read_text(), re.MULTILINE))


def depth(module: str) -> int:
    """A header with no source is in the highest layer that it includes."""
    if module in SOURCES:
        return LAYERS.index(SOURCES[module].parent.name)
    return min(map(depth, includes(HEADERS[module])), default=len(LAYERS) - 1)


def test_the_manual_lists_the_layers():
    assert sorted(LAYERS) == sorted({path.parent.name for path in SOURCES.values()})


def test_no_module_includes_a_higher_layer():
    files = [*SOURCES.values(), *HEADERS.values()]
    uses = [(path, used) for path in files for used in includes(path)]
    assert len(uses) > len(SOURCES)
    assert [f"{path.name}: {used}" for path, used in uses if depth(used) < depth(path.stem)] == []


def test_modules_form_no_circle():
    graph: dict[str, set[str]] = {}
    for path in [*SOURCES.values(), *HEADERS.values()]:
        graph.setdefault(path.stem, set()).update(includes(path) - {path.stem})
    assert set(TopologicalSorter(graph).static_order()) == SOURCES.keys() | HEADERS.keys()


def test_only_one_layer_knows_perf():
    knowing = {path.parent.name for path in SOURCES.values() if "perf_dlfilter" in path.read_text()}
    assert knowing == {"perf"}

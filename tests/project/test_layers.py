# SPDX-License-Identifier: GPL-2.0-only
"""Modules depend down the table of folders in the manual, and never in a circle."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run

MANUAL = (CHECKOUT / "docs/development.md").read_text()
FOLDERS = re.findall(r"^\| `(\w+)` \|", MANUAL.partition("| Folder |")[2].split("\n\n")[0], re.M)
PLUGIN, INCLUDE = CHECKOUT / "plugin", CHECKOUT / "include/profgen"
SOURCES = list(PLUGIN.rglob("*.c"))
HEADERS = {path.stem: path for path in [*PLUGIN.rglob("*.h"), *INCLUDE.rglob("*.h")]}
FILES = [*SOURCES, *HEADERS.values()]


def folder(path: Path) -> str:
    return path.relative_to(INCLUDE if path.is_relative_to(INCLUDE) else PLUGIN).parts[0]


def includes(path: Path) -> list[Path]:
    pattern = r'^#include (?:<profgen/\w+/|"(?:[\w.]+/)*)(\w+)\.h[>"]'
    return [HEADERS[name] for name in re.findall(pattern, path.read_text(), re.MULTILINE)]


def calls(build) -> list[tuple[Path, Path]]:
    """Pairs of sources, of which the first needs a symbol of the second."""
    objects = {
        build.folder / path.relative_to(CHECKOUT).with_suffix(".o"): path for path in SOURCES
    }
    lines = run("nm", "--extern-only", "--portability", "--print-file-name", *objects).stdout
    symbols = [(objects[Path(o)], *rest) for o, *rest in re.findall(r"(.*): (\S+) (\S)", lines)]
    owners = {name: path for path, name, kind in symbols if kind != "U"}
    return [(path, owners[name]) for path, name, kind in symbols if kind == "U" and name in owners]


def uses(build) -> list[tuple[Path, Path]]:
    return [(path, used) for path in FILES for used in includes(path)] + calls(build)


@pytest.mark.quick
def test_the_manual_lists_the_folders():
    assert sorted(FOLDERS) == sorted({folder(path) for path in FILES})


@pytest.mark.quick
def test_no_module_uses_a_higher_folder(build):
    assert len(calls(build)) > len(SOURCES)
    upward = [
        f"{path.name}: {used.name}"
        for path, used in uses(build)
        if FOLDERS.index(folder(used)) < FOLDERS.index(folder(path))
    ]
    assert upward == []


@pytest.mark.quick
def test_modules_form_no_circle(build):
    for pairs in calls(build), [(path, used) for path in FILES for used in includes(path)]:
        graph: dict[str, set[str]] = {}
        for path, used in pairs:
            graph.setdefault(path.stem, set()).update({used.stem} - {path.stem})
        assert len(list(TopologicalSorter(graph).static_order())) >= len(SOURCES) - 1


@pytest.mark.quick
def test_a_header_is_public_only_if_another_folder_needs_it():
    needed = {
        used
        for path in FILES
        for used in includes(path)
        if folder(used) != folder(path) or path.is_relative_to(INCLUDE)
    }
    assert needed == set(INCLUDE.rglob("*.h"))


@pytest.mark.quick
def test_no_two_structures_share_a_name():
    pattern = r"\b(?:struct|union|enum) (\w+) \{"
    names = Counter(name for path in FILES for name in re.findall(pattern, path.read_text()))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.quick
def test_only_one_folder_knows_perf():
    for sign in "perf_dlfilter", "on_exit(", "/proc/self/cmdline", '"PERF_RECORD_', "fopencookie":
        assert {folder(path) for path in SOURCES if sign in path.read_text()} == {"perf"}, sign


def test_only_one_module_allocates():
    """Any other failure would go unrecorded, and its caller may not check."""
    pattern = r"\b(?:malloc|calloc|realloc|reallocarray|strn?dup|v?asprintf)\("
    assert {path.name for path in FILES if re.search(pattern, path.read_text())} == {"memory.c"}

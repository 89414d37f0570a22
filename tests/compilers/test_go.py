# SPDX-License-Identifier: GPL-2.0-only
"""Go's compiler as the judge of our pprof files."""

import re
import shutil
from pathlib import Path

import pytest

from support.commands import BUILD_TIMEOUT, CHECKOUT, run
from support.programs import SOURCES
from support.recording import record

FETCHED = CHECKOUT / "build/tools/go/bin"  # by scripts/fetch-go


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("GOCACHE", str(CHECKOUT / "build/cache/go"))
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.setenv("GOPROXY", "off")


def build(*options: str, source: str = "tariffs.go") -> str:
    """Returns the compiler's remarks."""
    go = shutil.which("go", path=FETCHED) or "go"
    return run(go, "build", *options, source, timeout=BUILD_TIMEOUT).stderr


def line_of(remark: str) -> int:
    lines = Path("tariffs.go").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(remark))


@pytest.mark.parametrize("chains", ["fp", "dwarf,1024"])
def test_go_inlines_and_devirtualises_by_the_profile(profgen, chains):
    shutil.copy(SOURCES / "tariffs.go", ".")
    plain = build("-gcflags=-m", "-o", "app")
    answer = record("./app", options=f"-e page-faults --call-graph {chains}")
    profgen.succeeds("-o", "default.pgo")
    # -pgo would compile the whole standard library again.
    guided = build("-gcflags=-m -pgoprofile=default.pgo", "-o", "faster")

    inlined = rf":{line_of('the large call')}:\d+: inlining call to scramble"
    direct = rf":{line_of('the interface call')}:\d+: PGO devirtualizing .* to \(\*Tiered\).Price"
    for remark in (inlined, direct):
        assert re.search(remark, guided) and not re.search(remark, plain), guided
    assert run("./faster").stdout == answer


@pytest.mark.parametrize("chains", ["fp", "dwarf"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_leaf_is_not_taken_for_the_method_that_called_it(profgen, chains, saved):
    shutil.copy(SOURCES / "methods.go", ".")
    build("-o", "app", source="methods.go")
    record("./app", options=f"--call-graph {chains}")
    if saved:
        profgen.succeeds("-o", "app.counts")
    said = profgen.succeeds(*("merge", "app.counts") * saved, "-o", "default.pgo").stderr
    guided = build("-gcflags=-m -pgoprofile=default.pgo", "-o", "faster", source="methods.go")

    assert re.findall(r"PGO devirtualizing .* to (\S+)", guided) == ["(*Salted).Hash"]
    assert ("left unknown" in said) == (chains == "fp")
    if chains == "dwarf":
        assert "inlining call to (*Plain).Hash" in guided


@pytest.mark.parametrize("flags", ["-s -w", "-w"])
def test_a_build_without_dwarf_gives_the_compiler_no_profile(profgen, flags):
    shutil.copy(SOURCES / "methods.go", ".")
    build(f"-ldflags={flags}", "-o", "app", source="methods.go")
    record("./app", options="-g")

    said = profgen.command_fails(profgen.build.driver, "-o", "default.pgo")
    assert "app has no DWARF" in said and "without -s and -w" in said
    assert "app has no DWARF" in profgen.succeeds("-o", "app.pprof").warnings

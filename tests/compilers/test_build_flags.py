# SPDX-License-Identifier: GPL-2.0-only
"""Execution profiles equal llvm-profgen's, however the binary was compiled and linked."""

from pathlib import Path

import pytest

from support import peers
from support.commands import CHECKOUT, run
from support.profiles import parse
from support.programs import CLANG, CLANGXX, GCC, GXX, LIBRARY, MIX, SHAPES, SOURCES
from support.recording import simulate
from support.walks import wander

LLD = "-fuse-ld=lld-22 -Wl,--build-id"
HUGE_PAGES = "-Wl,-z,max-page-size=65536"
COLLECT = "-ffunction-sections -Wl,--gc-sections"
FS = "-mllvm -enable-fs-discriminator"

BUILDS = {
    "clang": f"{CLANG} {MIX}",
    "clang-O0": f"{CLANG} -O0 {MIX}",
    "clang-fixed-address": f"{CLANG} -fno-pie -no-pie {MIX}",
    "clang-library": f"{CLANG} {LIBRARY} {MIX}",
    "clang-lld": f"{CLANG} {LLD} {MIX}",
    "clang-lld-fixed-address": f"{CLANG} {LLD} -fno-pie -no-pie {MIX}",
    "clang-lld-64k": f"{CLANG} {LLD} {HUGE_PAGES} {MIX}",
    "clang-dwarf4": f"{CLANG} -gdwarf-4 {MIX}",
    "clang-line-tables": f"{CLANG} -gline-tables-only -funique-internal-linkage-names {MIX}",
    "clang-zlib": f"{CLANG} -gz=zlib {MIX}",
    "clang-split": f"{CLANG} -gsplit-dwarf {MIX}",
    "clang-split-dwarf4": f"{CLANG} -gsplit-dwarf -gdwarf-4 {MIX}",
    "clang-lto": f"{CLANG} {LLD} -flto {MIX}",
    "clang-thin-lto": f"{CLANG} {LLD} -flto=thin {MIX}",
    "clang-fs-discriminators": f"{CLANG} {FS} {MIX}",
    "clang++": f"{CLANGXX} {SHAPES}",
    "clang++-library-lld": f"{CLANGXX} {LLD} {LIBRARY} {SHAPES}",
    "clang++-O0": f"{CLANGXX} -O0 {SHAPES}",
    "clang++-split": f"{CLANGXX} -gsplit-dwarf {SHAPES}",
    "gcc": f"{GCC} {MIX}",
    "gcc-fixed-address": f"{GCC} -O3 -fno-pie -no-pie {MIX}",
    "gcc-library-64k": f"{GCC} {LIBRARY} {HUGE_PAGES} {MIX}",
    "gcc-code-in-first-segment": f"{GCC} -Wl,-z,noseparate-code {MIX}",
    "gcc-dwarf4-zlib": f"{GCC} -gdwarf-4 -gz=zlib {MIX}",
    "gcc-lto": f"{GCC} -flto {MIX}",
    "g++": f"{GXX} {SHAPES}",
    "g++-library-dwarf4": f"{GXX} {LIBRARY} -gdwarf-4 {SHAPES}",
    "g++-lto": f"{GXX} -flto {SHAPES}",
    "mixed-dwarf-4-and-5": f"{GCC} -gdwarf-4 -c mix_table.c && {CLANG} -gdwarf-5 mix.c mix_table.o",
}

# Builds that the peer gets wrong, each with a plain one of the same code that it gets right.
EQUIVALENTS = {
    "clang-gc-sections": (f"{CLANG} {COLLECT} {MIX}", "-DWITH_UNUSED"),
    "clang-lld-gc-sections": (f"{CLANG} {LLD} {COLLECT} {MIX}", "-DWITH_UNUSED"),
    "clang++-split-inlining": (f"{CLANGXX} {SHAPES}", "-gsplit-dwarf -fsplit-dwarf-inlining"),
    "gcc-gc-sections": (f"{GCC} {COLLECT} -u descend {MIX}", "-DWITH_UNUSED"),
    "gcc-split": (f"{GCC} {MIX}", "-gsplit-dwarf"),
    "g++-split-dwarf4": (f"{GXX} -gdwarf-4 {SHAPES}", "-gsplit-dwarf"),
}


@pytest.mark.parametrize("command", BUILDS.values(), ids=BUILDS)
def test_equals_the_peer(profgen, make, command):
    binary = make(command)
    wander(binary).write()
    expected = peers.expected(binary)
    assert parse(expected)["main"].calls
    assert profgen.text(binary) == expected


@pytest.mark.parametrize(("command", "flags"), EQUIVALENTS.values(), ids=EQUIVALENTS)
def test_equals_the_peer_on_a_plain_build_of_the_same_code(profgen, make, command, flags):
    plain, binary = make(command), make(f"{command} {flags}")
    assert binary.instructions == plain.instructions
    wander(plain).write("plain.data")
    wander(binary).write()
    assert profgen.text(binary) == peers.expected(plain, recording="plain.data")


@pytest.mark.parametrize("seed", range(2, 6))
def test_damaged_branch_stacks(profgen, mix, seed):
    wander(mix, samples=40, seed=seed, noise=0.3).write()
    assert profgen.text(mix) == peers.expected(mix)


@pytest.mark.quick
def test_a_real_run_with_exceptions(profgen, make, tmp_path):
    binary = make(f"{GXX} {SHAPES}")
    simulate(tmp_path / "perf.data", "--taken 101", binary)
    assert profgen.text(binary) == peers.expected(binary)


@pytest.mark.parametrize(
    ("flags", "usable"),
    [
        ("-gline-tables-only", False),
        ("-gline-tables-only -flto -fuse-ld=lld", False),
        ("-gline-tables-only -fdebug-info-for-profiling", True),
        ("-g", True),
    ],
)
def test_a_warning_comes_when_the_compiler_cannot_match_the_profile(profgen, make, flags, usable):
    binary = make(
        f"gcc -c overloads_alias.c && clang++-22 -O2 {flags} overloads.cc overloads_alias.o"
    )
    simulate(Path("perf.data"), "--taken=53", binary)
    warnings = profgen.succeeds("--binary", binary, "-o", "ours").warnings
    applied = peers.apply("clang++-22 -O2 -g", SOURCES / "overloads.cc", "ours")
    assert (applied.entries.get("_Z4pouri", 0) > 0) == usable
    assert ("100% of the counts" in warnings and "only line tables" in warnings) != usable


@pytest.fixture
def duk(make):
    flags = "-O1 -gline-tables-only -funique-internal-linkage-names -I/usr/share/duktape"
    main = CHECKOUT / "tests/bench/programs/duk_main.c"
    return make(f"{CLANG} {flags} /usr/share/duktape/duktape.c {main} -lm", "duk")


def test_random_stacks_in_a_javascript_engine(profgen, duk):
    wander(duk, samples=3000).write()
    assert profgen.text(duk) == peers.expected(duk)


def test_a_real_run_of_a_javascript_engine(profgen, duk, tmp_path):
    script = tmp_path / "script.js"
    script.write_text(
        "var rows = [];"
        "for (var i = 0; i < 400; i++) rows.push({id: i * 7919 % 401, name: i.toString(3)});"
        "rows.sort(function (a, b) { return a.id - b.id; });"
        "JSON.parse(JSON.stringify(rows).replace(/1+2/g, '7')).length;"
    )
    assert run(duk, script).stdout == "400\n"
    simulate(tmp_path / "perf.data", "--taken 53", duk, script)
    expected = peers.llvm_profgen(duk, "--perfdata=perf.data")
    assert len(parse(expected)) > 150
    assert profgen.text(duk) == expected

# SPDX-License-Identifier: GPL-2.0-only
"""Flat profiles of binaries with pseudo probes."""

import re
from pathlib import Path

import pytest

from support import peers
from support.commands import run
from support.probes import ProbeSection
from support.programs import CLANG, CLANGXX, LIBRARY, MIX, PROBES, SHAPES, SOURCES
from support.recording import simulate
from support.walks import wander

ERRANDS = f"{CLANGXX} {PROBES} errands.cc"
UNIQUE_AND_COLLECTED = "-funique-internal-linkage-names -ffunction-sections -Wl,--gc-sections"


@pytest.mark.parametrize(
    "command",
    [
        ERRANDS,
        f"{CLANG} {PROBES} {MIX}",
        f"{CLANG} {PROBES} {UNIQUE_AND_COLLECTED} {MIX}",
        f"{CLANG} {PROBES} -flto -fuse-ld=lld {MIX}",
        f"{CLANGXX} {PROBES} {SHAPES}",
        f"{CLANGXX} {PROBES} -flto=thin -fuse-ld=lld {SHAPES}",
        f"clang-22 -O2 {PROBES} {MIX}",
    ],
)
@pytest.mark.parametrize("options", ["", "--update-total-samples", "--trim-cold-profile"])
def test_text_equals_the_peers(profgen, make, command, options):
    binary = make(command)
    wander(binary).write()
    text = profgen.text(binary, *options.split())
    assert "!CFGChecksum" in text
    assert text == peers.expected(binary, *options.split())


@pytest.mark.parametrize("level", ["-O2", "-Os"])
@pytest.mark.parametrize("command", [ERRANDS, f"{CLANG} {PROBES} {MIX}"])
def test_probes_as_clang_15_and_older_lay_them_out(profgen, make, command, level):
    """-Os leaves no padding, so a step from one function's end can reach into the next."""
    binary = make(f"{command} {level}")
    wander(binary).write()
    expected = peers.expected(binary)
    section, name = ProbeSection(binary.path), binary.path.name
    for older in range(1, len(section.functions) + 1):
        section.chain(name, older)
        assert profgen.text(name) == expected, older
    assert peers.expected(name) == expected


def test_small_trees_of_inlined_code_do_not_end_the_older_layout(profgen, make):
    """They bear the name of a function that lies elsewhere, and some would fit there too."""
    duktape = "-I/usr/share/duktape /usr/share/duktape/duktape.c"
    binary = make(f"{CLANG} {PROBES} {LIBRARY} {duktape}")
    wander(binary, samples=3000).write()
    section = ProbeSection(binary.path)
    section.chain("older", len(section.functions))
    assert profgen.text("older").splitlines() == profgen.text(binary).splitlines()


@pytest.mark.quick
def test_overloads_stay_apart_with_line_tables_alone(profgen, make):
    """A function without DWARF or probes takes the name of the same alias as in the peer."""
    texts = []
    for level in ("-gline-tables-only", "-g"):
        build = f"clang++-22 -O2 {level} {PROBES} overloads.cc overloads_alias.o"
        binary = make(f"gcc -c overloads_alias.c && {build}")
        wander(binary, samples=2000).write()
        texts.append(profgen.text(binary))
    assert texts[0] == texts[1] == peers.expected(binary)
    assert all(f" {callee}:" in texts[0] for callee in ("_Z4pouri", "_Z4pourl", "zeal"))


@pytest.mark.parametrize("suffix", [".constprop.0", ".isra.0", ".lto_priv.0"])
def test_gcc_clone_without_debug_info_has_the_name_of_its_function(profgen, make, suffix):
    rename = f"objcopy --redefine-sym zeal=zeal{suffix} overloads_alias.o"
    build = f"{CLANGXX} {PROBES} overloads.cc overloads_alias.o"
    binary = make(f"gcc -c overloads_alias.c && {rename} && {build}")
    wander(binary, samples=2000).write()
    text = profgen.text(binary)
    assert " zeal:" in text
    assert text == peers.expected(binary)


def test_outlined_cold_code_counts_in_the_function_that_it_came_from(profgen, make):
    """llvm-profgen crashes here. A sample comes whenever the branch stack is all new."""
    binary = make(
        f"{CLANG} {PROBES} -mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=0 outlined.c"
    )
    assert "check.cold.1" in binary.functions
    simulate(Path("perf.data"), "--taken=32", binary)
    text = profgen.text(binary)
    check = re.search(r"^check:.*\n(?: .*\n)+", text, re.MULTILINE)[0]
    assert ".cold" not in text
    calls = [int(count) for count in re.findall(r" complain:(\d+)", check)]
    assert calls == pytest.approx([1000] * 3, rel=0.1)


@pytest.mark.quick
def test_lines_can_be_used_instead(profgen, make):
    binary = make(f"{CLANG} {PROBES} {MIX}")
    wander(binary).write()
    option = "--use-dwarf-correlation"
    assert profgen.text(binary, option) == peers.expected(binary, option)
    assert option in profgen.fails(binary, "--leading-ip-only")
    assert "!CFGChecksum" not in profgen.text(binary, "--leading-ip-only", option)


def test_extbinary_reads_back_as_the_peers(profgen, make):
    binary = make(ERRANDS)
    wander(binary).write()
    profgen.succeeds("--binary", binary, "-o", "ours")
    theirs = peers.extbinary(binary)
    assert peers.as_text("ours") == peers.as_text(theirs)
    assert peers.sections("ours") == peers.sections(theirs)


@pytest.mark.parametrize("samples", ["--taken=53", "--instructions=211 --no-lbr"])
def test_clang_applies_the_profile_until_the_source_changes(profgen, make, samples):
    binary = make(ERRANDS)
    simulate(Path("perf.data"), samples, binary, "60")
    profgen.succeeds("--binary", binary, "-o", "ours")
    applied = peers.apply(f"{CLANGXX} {PROBES}", SOURCES / "errands.cc", "ours")
    assert applied.entries["churn"] > applied.entries["by_churn"] > 1
    assert applied.stale_functions == 0

    source = (SOURCES / "errands.cc").read_text()
    Path("errands.cc").write_text(source.replace("while (rounds--)", "while (sink && rounds--)"))
    assert peers.apply(f"{CLANGXX} {PROBES}", "errands.cc", "ours").stale_functions == 1


def test_probes_are_read_from_a_separate_debug_file(profgen, make):
    binary = make(ERRANDS)
    wander(binary).write()
    run("objcopy", "--strip-all", "-R", ".pseudo_probe", "-R", ".pseudo_probe_desc", binary, "bare")
    assert profgen.text("bare", "--debug-binary", binary) == profgen.text(binary)

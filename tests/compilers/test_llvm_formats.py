# SPDX-License-Identifier: GPL-2.0-only
"""The options that shape an LLVM profile, and extbinary as its readers see it."""

import re
from pathlib import Path

import pytest

from support import peers
from support.commands import run
from support.profiles import heads, parse
from support.programs import CLANG, CLANGXX, GXX, MIX, SHAPES, SOURCES, marked_line
from support.recording import UNMAPPED, Recording, simulate
from support.walks import wander

UNIQUE = "-funique-internal-linkage-names"


@pytest.mark.quick
def test_update_total_samples(profgen, mix):
    wander(mix).write()
    text = profgen.text(mix, "--update-total-samples")
    assert text == peers.expected(mix, "--update-total-samples")
    assert all(function.total == function.body_sum for function in parse(text).values())


def test_fill_zero_for_all_funcs(profgen, leaves, visits):
    text = profgen.text(leaves, "--fill-zero-for-all-funcs")
    assert heads(text) == {"alpha": 3, "beta": 2, "delta": 0, "main": 0}
    assert text == peers.expected(leaves, "--fill-zero-for-all-funcs")


@pytest.mark.parametrize(
    ("option", "factor"),
    [("--profile-density-threshold=10", "5.0x"), ("--profile-density-cutoff-hot=500000", "16.7x")],
)
def test_density_options(profgen, leaves, visits, option, factor):
    peer = run("llvm-profgen-22", "--binary", leaves, peers.perf_script(), option, "-o", "peer.out")
    assert factor in peer.stderr
    assert factor in profgen.succeeds("--binary", leaves, option, *profgen.TEXT).warnings


def test_show_density(profgen, leaves, visits):
    arguments = ("--binary", leaves, "--profile-density-threshold=1", *profgen.TEXT)
    assert "density" not in profgen.succeeds(*arguments).stderr.replace(str(leaves), "")
    assert re.search(r"density.* 2\.0", profgen.succeeds(*arguments, "--show-density").stderr)


@pytest.mark.quick
def test_trim_cold_profile(profgen, leaves):
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("alpha", 200)
    thread.visit("beta", 100)
    thread.sample(0, thread.program.visit("delta")[1:])
    recording.write()

    assert heads(profgen.text(leaves)) == {"alpha": 200, "beta": 100, "delta": 1}
    text = profgen.text(leaves, "--trim-cold-profile")
    assert heads(text) == {"alpha": 200, "beta": 100}
    assert text == peers.expected(leaves, "--trim-cold-profile")


@pytest.mark.parametrize(("samples", "warned"), [(10, True), (49, True), (50, False)])
def test_a_thin_profile_draws_the_warning_that_the_peer_gives(profgen, leaves, samples, warned):
    recording = Recording()
    recording.start(leaves).visit("alpha", samples)
    recording.write()

    peer = run("llvm-profgen-22", "--binary", leaves, peers.perf_script(), "-o", "peer.out")
    factor = re.search(r"([\d.]+)x more samples", peer.stderr)
    assert bool(factor) == warned
    warnings = profgen.succeeds("--binary", leaves, "--quiet", *profgen.TEXT).warnings
    assert factor[1] in warnings if warned else "density" not in warnings


@pytest.mark.parametrize(
    "command",
    [f"{CLANG} {MIX}", f"{CLANG} {UNIQUE} {MIX}", f"{CLANGXX} {SHAPES}", f"{GXX} {SHAPES}"],
)
def test_extbinary_reads_back_as_the_text(profgen, make, command):
    binary = make(command)
    wander(binary).write()
    profgen.succeeds("--binary", binary, "--format=extbinary", "-o", "ours")
    theirs = peers.extbinary(binary)

    assert peers.as_text("ours") == profgen.text(binary)
    assert peers.sections("ours") == peers.sections(theirs)
    assert Path("ours").read_bytes() == Path(theirs).read_bytes()


def test_extbinary_is_the_default(profgen, leaves, visits):
    profgen.succeeds("--binary", leaves, "-o", "default.prof")
    profgen.succeeds("--binary", leaves, "--format=extbinary", "-o", "named.prof")
    assert Path("default.prof").read_bytes() == Path("named.prof").read_bytes()


@pytest.mark.parametrize("command", [f"{CLANG} {MIX}", f"{GXX} {SHAPES}"])
def test_the_symbol_list_names_unsampled_functions_too(profgen, make, command):
    def listed(profile):
        return set(peers.show(profile, "--show-prof-sym-list").partition("=\n")[2].splitlines())

    binary = make(command)
    recording = Recording()
    thread = recording.start(binary)
    main = thread.program.address("main")
    thread.sample(main, [(main, UNMAPPED), (UNMAPPED, main)])
    recording.write()
    option = "--populate-profile-symbol-list"
    profgen.succeeds("--binary", binary, option, "-o", "with", "--next", "-o", "without")

    assert listed("with") == listed(peers.extbinary(binary, option))
    assert listed("with") > set(parse(peers.as_text("with")))
    assert re.search(r"ProfileSymbolListSection\W+Size: 0,", peers.sections("without"))


@pytest.mark.parametrize("form", ["text", "extbinary"])
def test_clang_applies_the_profile(profgen, make, tmp_path, form):
    binary = make(f"{CLANG} loops.c")
    simulate(tmp_path / "perf.data", "--taken 13", binary)
    profgen.succeeds("--binary", binary, f"--format={form}", "-o", "loops.prof")
    line = marked_line("loops.c", "guarded")
    offset = next(at.offset for at in binary.positions("guess").values() if at.line == line)
    count = parse(peers.as_text("loops.prof"))["guess"].line_sum(offset)
    assert count > 100

    use = ["-fprofile-sample-use=loops.prof", "-Rpass-analysis=sample-profile"]
    remarks = run(*CLANG.split(), *use, "-c", SOURCES / "loops.c").stderr
    assert re.search(rf"loops.c:{line}:\d+: remark: Applied {count} samples", remarks)


def test_clang_matches_unique_internal_names(profgen, make):
    binary = make(f"{CLANG} {UNIQUE} {MIX}")
    wander(binary).write()
    profgen.succeeds("--binary", binary, "-o", "mix.prof")

    use = [UNIQUE, "-fprofile-sample-use=mix.prof", "-S", "-emit-llvm", "-o", "-"]
    code = run(*CLANG.split(), *use, SOURCES / "mix_table.c").stdout
    node = re.search(r"^define .*step.*\.__uniq\..* !prof (!\d+)", code, re.MULTILINE)[1]
    assert re.search(rf'^{node} = .*"function_entry_count", i64 [1-9]', code, re.MULTILINE)


def test_hashed_names_are_the_peers_and_clang_applies_them(profgen, mix):
    simulate(Path("perf.data"), "--taken 101", mix)
    profgen.succeeds("--use-md5", "-o", "ours.prof")
    peer = peers.extbinary(mix, "--use-md5")

    assert peers.sections("ours.prof") == peers.sections(peer)
    assert peers.as_text("ours.prof") == peers.as_text(peer)
    assert b"interpret" not in Path("ours.prof").read_bytes()
    assert peers.apply(CLANG, SOURCES / "mix.c", "ours.prof").entries["interpret"] > 0
    assert "ignores --use-md5" in profgen.succeeds("--use-md5", *profgen.TEXT).warnings

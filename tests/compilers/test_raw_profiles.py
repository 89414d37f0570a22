# SPDX-License-Identifier: GPL-2.0-only
"""--skip-symbolization writes address counts, and --unsymbolized-profile reads them."""

from pathlib import Path

import pytest

from support import peers
from support.profiles import heads
from support.programs import CLANG, FRAMES, MIX
from support.recording import simulate
from support.walks import wander

SKIP = "--skip-symbolization"
READ = "--unsymbolized-profile=raw"


@pytest.mark.parametrize("flags", ["", "-fuse-ld=lld-22 -Wl,--build-id -fno-pie -no-pie"])
@pytest.mark.parametrize(
    "options", [[], ["--use-offset=0"], ["--use-first-loadable-segment-as-base"]]
)
def test_both_directions_equal_the_peer(profgen, make, flags, options):
    binary = make(f"{CLANG} {flags} {MIX}")
    wander(binary).write()
    raw, direct = profgen.text(binary, SKIP, *options), profgen.text(binary)
    assert raw == peers.expected(binary, SKIP, *options)

    Path("raw").write_text(raw)
    Path("perf.data").unlink()
    assert profgen.text(binary, READ, *options) == direct
    assert peers.llvm_profgen(binary, READ, *options) == direct


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        ("--taken=53", []),
        ("--taken=53 -g", []),
        ("--instructions=53 --no-lbr", []),
        ("--instructions=53 --no-lbr", ["--leading-ip-only"]),
    ],
)
def test_raw_counts_of_another_build_draw_a_warning(profgen, make, samples, options):
    binary, other = make(f"{CLANG} {FRAMES} {MIX}"), make(f"{CLANG} -O1 {MIX}")
    simulate(Path("perf.data"), samples, binary)
    profgen.succeeds("--binary", binary, SKIP, *options, "-o", "raw")
    arguments = (READ, *options, "-o", "out")
    assert "do not fit" not in profgen.succeeds("--binary", binary, *arguments).stderr
    warnings = profgen.succeeds("--binary", other, *arguments).warnings
    assert f"of the ranges do not fit the code of {other}" in warnings


@pytest.mark.quick
def test_raw_counts_are_text_whatever_the_default_format(profgen, leaves, visits):
    profgen.succeeds("--binary", leaves, SKIP, "-o", "raw")
    assert Path("raw").read_text() == peers.expected(leaves, SKIP)


def test_raw_counts_need_no_debug_info(profgen, make):
    binary = make(f"{CLANG} -g0 {MIX}")
    wander(binary).write()
    assert profgen.text(binary, SKIP) == peers.expected(binary, SKIP)


@pytest.fixture
def raw(leaves):
    """Five runs of alpha."""
    alpha = leaves.functions["alpha"]
    return f"1\n{alpha[0]:x}-{alpha[-1]:x}:5\n1\n1->{alpha[0]:x}:5\n"


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda text: text, id="plain"),
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda text: "\ufeff" + text, id="bom"),
        pytest.param(lambda text: "\n" + text.replace("\n", "\n\n"), id="blank-lines"),
        pytest.param(lambda text: text.replace("\n", " \n  "), id="spaces"),
        pytest.param(lambda text: text.rstrip(), id="no-final-newline"),
        pytest.param(str.upper, id="upper-case"),
    ],
)
def test_text_as_editors_leave_it(profgen, leaves, raw, edit):
    Path("raw").write_bytes(edit(raw).encode())
    size = len(leaves.functions["alpha"])
    assert profgen.text(leaves, READ, "--use-offset=0") == f"alpha:{5 * size}:5\n 2: 5\n 3: 5\n"


@pytest.mark.quick
def test_repeated_lines_add_up(profgen, leaves, raw):
    _, span, _, branch = raw.splitlines()
    Path("raw").write_text(f"2\n{span}\n{span}\n2\n{branch}\n{branch}\n")
    assert heads(profgen.text(leaves, READ, "--use-offset=0")) == {"alpha": 10}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ranges\n",
        "2\n0-a:1\n",
        "1\n0-a\n0\n",
        "1\n0-a:-1\n0\n",
        "1\n0-a:1x\n0\n",
        "1\n0-a:99999999999999999999\n0\n",
        "1\n0-10000000000000000a:1\n0\n",
        "1\n0->a:1\n0\n",
        "0\n1\n0-a:1\n",
        "18446744073709551615\n0-a:1\n",
        "1\n0-a:1\n0\nmore\n",
        "[main:1 @ alpha]\n  1\n  0-a:1\n",
        "[main @ alpha]\n1\n0-a:1\n0\n",
        "[main:1 @ ]\n1\n0-a:1\n0\n",
        "[main:4294967296 @ alpha]\n1\n0-a:1\n0\n",
        "[main:1 @ alpha\n1\n0-a:1\n0\n",
        "[alpha]\n1\n0-a:1\n0\n1\n0-a:1\n0\n",
        "[0x10 @ 0x20]\n1\n0-a:1\n0\n",
    ],
)
def test_malformed_text_is_refused(profgen, leaves, text):
    Path("counts.txt").write_text(text)
    assert "counts.txt" in profgen.fails(leaves, "--unsymbolized-profile=counts.txt")


def test_a_missing_file(profgen, leaves):
    assert "No such file" in profgen.fails(leaves, READ)


@pytest.mark.parametrize("text", ["0\n0\n", "1\nffffff00-ffffffff:3\n0\n"])
def test_counts_that_touch_no_code_are_an_error(profgen, leaves, text):
    Path("raw").write_text(text)
    assert "empty" in profgen.fails(leaves, READ)

# SPDX-License-Identifier: GPL-2.0-only
"""`perf profgen check` names the real cause when it is given the wrong file or the wrong build."""

import os
from pathlib import Path

import pytest

from support.programs import CLANG, CLANGXX, MIX, SHAPES
from support.recording import simulate

LINES_ONLY = "-O2 -gline-tables-only"


def refusal(profgen, name: str, binary) -> str:
    return profgen.command_fails(profgen.build.driver, "check", name, "--binary", binary)


@pytest.mark.quick
def test_a_large_recording_is_refused_at_its_start(profgen, leaves, visits):
    os.rename("perf.data", "large.data")
    os.truncate("large.data", 5 << 30)  # over the limit for a profile, which is not the cause
    assert "it is a recording" in refusal(profgen, "large.data", leaves)

    visits.write()
    assert "perf profgen -i FILE -o NAME.prof" in refusal(profgen, "perf.data", leaves)
    profgen.succeeds("-i", "perf.data", "-o", "app.prof")
    assert profgen.succeeds("check", "app.prof", "--binary", leaves).stdout.startswith(b"100.0%")


@pytest.mark.parametrize(
    ("source", "words"), [("cat /dev/zero", "no sample profile"), ("yes app 1234", "line 1 is not")]
)
def test_an_endless_input_is_refused_at_its_start(profgen, leaves, source, words):
    line = f'{source} | "$0" check - --binary="$1"'

    assert words in profgen.command_fails("sh", "-c", line, profgen.build.driver, leaves)


def test_a_long_profile_is_not_taken_for_one_that_was_cut(profgen, leaves, visits):
    Path("long.prof").write_text(profgen.text(leaves) * 5000)

    assert profgen.succeeds("check", "long.prof", "--binary", leaves).stdout.startswith(b"100.0%")


@pytest.mark.parametrize(("compiler", "sources"), [(CLANG, MIX), (CLANGXX, SHAPES)])
def test_a_build_with_only_line_tables(profgen, make, compiler, sources):
    simulate("perf.data", "--taken 31", make(f"{compiler} {sources}"))
    profgen.succeeds("-o", "app.prof")
    bare = f"{compiler.split()[0]} {LINES_ONLY} {sources}"

    said = refusal(profgen, "app.prof", make(bare))
    assert "only line tables" in said and "-fdebug-info-for-profiling" in said
    advised = make(f"{bare} -fdebug-info-for-profiling")
    assert profgen.succeeds("check", "app.prof", "--binary", advised).stdout.startswith(b"100.0%")

# SPDX-License-Identifier: GPL-2.0-only
"""A Rust program, from a real recording to its names and back into rustc."""

import os
import re
from pathlib import Path

import pytest

from support.commands import run
from support.programs import SOURCES
from support.recording import record
from support.views import folded

# By its path, as rustup's launcher would look for a toolchain in the test's empty home folder.
RUSTC = "/usr/bin/rustc -O -g -Cforce-frame-pointers -Zdebug-info-for-profiling -Ccodegen-units=1"


def rustc(*options: str) -> None:
    unstable = os.environ | {"RUSTC_BOOTSTRAP": "1"}
    run(*RUSTC.split(), *options, SOURCES / "steps.rs", env=unstable)


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_closures_and_generics_are_named_and_rustc_applies_the_profile(profgen, mangling):
    rustc(*mangling)
    record("./steps", options="-g")
    stacks = folded(profgen)
    hottest = max(stacks, key=stacks.get)
    assert re.search(
        r";steps::main;steps::total\b.*;steps::main::{+closure.*;steps::steps", hottest
    )
    assert not re.search(";_[RZ]", "".join(stacks))

    profgen.succeeds("-o", "steps.prof")
    rustc(*mangling, "-Zprofile-sample-use=steps.prof", "--emit=llvm-ir")
    code = Path("steps.ll").read_text()
    (entry,) = re.findall(r"^define .*5steps5total.* !prof (!\d+)", code, re.MULTILINE)
    assert re.search(rf'^{entry} = !{{!"function_entry_count", i64 [1-9]', code, re.MULTILINE)
    # The loop of steps() runs over a hundred times for each of its exits.
    weights = [sorted(map(int, w)) for w in re.findall(r'_weights", i32 (\d+), i32 (\d+)}', code)]
    assert any(high > 40 * low and 2000 != high < 1 << 30 for low, high in weights), weights

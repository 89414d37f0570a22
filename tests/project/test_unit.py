# SPDX-License-Identifier: GPL-2.0-only
"""Runs the C unit tests: one program for each file of tests/unit."""

import pytest

from support.commands import CHECKOUT

NAMES = sorted(source.stem for source in (CHECKOUT / "tests/unit").glob("*.c"))


@pytest.mark.quick
def test_there_are_unit_tests():
    assert NAMES


@pytest.mark.quick
@pytest.mark.parametrize("name", NAMES)
def test_unit(profgen, name):
    result = profgen.command(profgen.build.folder / "unit" / name)
    assert result.status == 0, result.stdout.decode(errors="replace") + result.stderr

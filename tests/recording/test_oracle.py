# SPDX-License-Identifier: GPL-2.0-only
"""A burst of run-ahead has the very branches that the thread then takes."""

import shlex
from pathlib import Path

import pytest

from support import oracle


@pytest.mark.parametrize(("bursts", "branches"), [(1000, 48), (25, 1024)])
@pytest.mark.parametrize("language", oracle.PROGRAMS)
def test_bursts_equal_single_steps(profgen, language, bursts, branches):
    oracle.write_inputs(Path())
    command = shlex.split(oracle.PROGRAMS[language])
    result = profgen.command(profgen.build.folder / "oracle", str(bursts), str(branches), *command)

    assert (result.status, result.stderr) == (0, "")
    oracle.assert_equal(result.stdout.decode(), bursts)

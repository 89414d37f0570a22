# SPDX-License-Identifier: GPL-2.0-only
"""`perf script -s PLUGIN.so` with our patch and no shim. `make check-perf` runs this."""

import os
import shutil
from pathlib import Path

import pytest

from support.product import USAGE
from support.profiles import heads

pytestmark = pytest.mark.usefixtures("visits")
SCRIPT = ("perf", "script", "-i", "perf.data")


@pytest.mark.parametrize("form", ["-s {}", "-s{}", "--script={}"])
@pytest.mark.parametrize("name", ["profgen.so", "./with:colon.so"])
def test_the_options_reach_the_plugin(profgen, leaves, form, name):
    Path("core/dlfilters").mkdir(parents=True)
    shutil.copy(profgen.build.plugin, "core/dlfilters")
    shutil.copy(profgen.build.plugin, "with:colon.so")
    options = ("--binary", leaves, "--format=text", "-o", "a b.prof")
    command = (*SCRIPT, *form.format(name).split(), "--", *options)
    result = profgen.command(*command, env={"PERF_EXEC_PATH": str(Path("core").absolute())})
    assert (result.status, result.stdout) == (0, b""), result.stderr
    assert heads(Path("a b.prof").read_text()) == {"alpha": 3, "beta": 2}


def test_no_options_give_a_report(profgen):
    assert b"alpha" in profgen.command(*SCRIPT, "-s", profgen.build.plugin).stdout


def test_a_bad_option_fails(profgen):
    command = (*SCRIPT, "-s", profgen.build.plugin, "--", "--frobnicate")
    assert "--frobnicate" in profgen.command_fails(*command, status=USAGE)


def test_other_names_are_refused_as_before(profgen):
    assert "invalid script extension" in profgen.command(*SCRIPT, "-s", "x.so.1").stderr


def test_the_stock_perf_needs_the_patch(profgen):
    stock = Path(os.environ["PERF_WORK"], "stock/perf")
    result = profgen.command(stock, *SCRIPT[1:], "-s", profgen.build.plugin)
    assert "invalid script extension" in result.stderr

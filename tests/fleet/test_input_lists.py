# SPDX-License-Identifier: GPL-2.0-only
"""Lists of files to merge, and the manual's recipe that fetches them from many hosts."""

import itertools
import os
import re
from pathlib import Path

import pytest

from support.commands import CHECKOUT
from support.merging import refused, summed, visitor
from support.product import WRAPPER
from support.views import folded


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [
        "a b.counts\n2,c,d.counts\n",
        "\ufeffa b.counts\r\n2,c,d.counts",
        '# hosts\r\r  "a b.counts" \r2 , "c,d.counts"\r\r',
    ],
)
def test_a_list_as_people_save_it(profgen, leaves, text):
    visitor(profgen, "a b", leaves, "alpha")
    visitor(profgen, "c,d", leaves, "beta")
    Path("list").write_bytes(text.encode())
    assert folded(profgen, "merge", "--input-files=list") == {"app;alpha": 1, "app;beta": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "lists no file"),
        (b"\r\n\r\nlost.counts\r\n", "list, line 3: cannot find 'lost.counts'"),
        (b"# weight,file\n#N/A,list", "list, line 2: cannot find '#N/A,list'"),
        (b"#DIV/0!,list", "cannot find '#DIV/0!,list'"),
        (b"#NAME?", "cannot find '#NAME?'"),
        (b"0,list", "list, line 1: the weight"),
        ("a.counts".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_list_is_refused(profgen, content, message):
    Path("list").write_bytes(content)
    assert message in refused(profgen, "--input-files=list")


@pytest.fixture
def fleet(profgen):
    """Runs the script of docs/fleet.md. Its ssh stays on this machine, and knows only `web1`."""
    script = re.search(r"```sh\n(#!.*?)```", (CHECKOUT / "docs/fleet.md").read_text(), re.S)[1]
    Path("fleet.sh").write_text(script)
    Path("bin").mkdir()
    # As after any login, SHELL is set: parallel runs its remote job with it.
    Path("bin/ssh").write_text(
        '#!/bin/sh\n[ "$1" = web1 ] || { echo "no route to $1" >&2; exit 255; }\n'
        'shift; [ "$1" != -- ] || shift; echo >>ssh.log; SHELL=/bin/sh exec sh -c "$*"\n'
    )
    Path("bin/ssh").chmod(0o755)
    ssh = Path("bin/ssh").absolute()
    path = f"{ssh.parent}:{WRAPPER.parent}:{os.environ['PATH']}"

    def run_fleet(lines: list[str]):
        Path("list").write_text("".join(f"{line}\n" for line in lines))
        env = {"PATH": path, "PARALLEL_SSH": str(ssh), "FAN_IN": "2"}
        return profgen.command("sh", "fleet.sh", "list", "the fleet.counts", env=env)

    return run_fleet


def test_the_recipe_for_gnu_parallel(profgen, leaves, fleet):
    names = [f"it's run {number}" for number in range(1, 6)]
    parts = [visitor(profgen, name, leaves, "alpha", n) for n, name in enumerate(names, 1)]
    good = [f"{host}\t{name}.data" for host, name in zip(itertools.cycle([":", "web1"]), names)]
    result = fleet([*good, ""])
    assert result.status == 0, result.stderr
    assert Path("ssh.log").exists()
    assert Path("the fleet.counts").read_bytes() == summed(profgen, *parts)

    Path("cut.data").write_bytes(Path(f"{names[0]}.data").read_bytes()[:300])
    bad = [":\tcut.data", "web1\tlost.data", f"down\t{names[0]}.data"]
    result = fleet([*bad, *good[1:]])
    assert result.status == 1
    failed = re.findall(r"^(.*)\tFAILED$", result.stderr, re.M)
    assert sorted(failed) == sorted(line.replace("\t", " ") for line in bad)
    for cause in ("error: .*cut.data", "error: .*lost.data", "no route to down"):
        assert re.search(cause, result.stderr), result.stderr
    assert folded(profgen, "merge", "the fleet.counts") == {"app;alpha": 2 + 3 + 4 + 5}

    assert fleet(bad).status == 1
    assert folded(profgen, "merge", "the fleet.counts") == {"app;alpha": 2 + 3 + 4 + 5}

# SPDX-License-Identifier: GPL-2.0-only
"""The commands of docs/runtimes.md give stacks with the program's own functions."""

import os
import re
import shlex
from pathlib import Path

import pytest

from support.commands import CHECKOUT
from support.views import folded

PROGRAMS = {
    "python3": (
        "app.py",
        """
def leaf(n):
    total = 0
    for i in range(n):
        total += i * i
    return total

def outer():
    for _ in range(300):
        leaf(20000)

outer()
""",
        r"py::outer:.*;py::leaf:",
    ),
    "node": (
        "app.js",
        """
function leaf(n) { let total = 0; for (let i = 0; i < n; i++) total += i % 7; return total; }
function outer() { let total = 0; for (let i = 0; i < 40; i++) total += leaf(1e7); return total; }
outer();
""",
        r"outer [^;]*app\.js:3[^;]*(;|$)",
    ),
    "java": (
        "App.java",
        """
class App {
    static long leaf(int n) { long x = 1; for (int i = 0; i < n; i++) x = x * 31 % 1009; return x; }
    static long outer() { long x = 0; for (int i = 0; i < 400; i++) x += leaf(500000); return x; }
    public static void main(String[] words) { System.exit(outer() > 0 ? 0 : 1); }
}
""",
        r"App\.(leaf|outer)\(",
    ),
}


@pytest.mark.parametrize("runtime", PROGRAMS)
def test_the_command_in_the_manual(profgen, runtime):
    source, text, pattern = PROGRAMS[runtime]
    Path(source).write_text(text)
    manual = (CHECKOUT / "docs/runtimes.md").read_text().replace("\\\n", "")
    (command,) = re.findall(rf"^    perf profgen (record .*-- {runtime} .*)$", manual, re.M)
    path = f"{CHECKOUT}/build/tools/python/bin:/usr/bin:{os.environ['PATH']}"
    profgen.succeeds(*shlex.split(command), env={"PATH": path})
    stacks = folded(profgen, "--inline=0")
    for jit_map in re.findall(
        r"/tmp/perf-\d+\.map", profgen.succeeds("-o", "-", "--format=json").stdout.decode()
    ):
        Path(jit_map).unlink(missing_ok=True)

    own = {stack: count for stack, count in stacks.items() if re.search(pattern, stack)}
    assert sum(own.values()) > 0.2 * sum(stacks.values())
    # The runtime's own code is below them, so the stacks are whole.
    assert max(own, key=own.get).count(";") > 6

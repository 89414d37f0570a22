# SPDX-License-Identifier: GPL-2.0-only
"""Recordings with known costs, for the viewers' formats. Each writes ./perf.data."""

import shutil
from pathlib import Path

from support.binary import Binary
from support.commands import run
from support.programs import SOURCES
from support.views import after_call, start

# Markup, the separators of the formats, a line break, an escape code, and bad and good UTF-8.
HOSTILE = "<&\"';#\n\x1b[m\udcffé"
SHOWN = r"""<&"';#\x0a\x1b[m\xffé"""

# The cycles of calls(), by function.
OWN = {"leaf": 700, "outer": 300}
INCLUSIVE = {"main": 1000, "outer": 900, "middle": 600, "inner": 600, "leaf": 700}


def calls(binary: Binary) -> None:
    """For calls.c, where `middle` and `inner` are inlined.

    | Stack                                    | cycles  | faults |
    | main outer middle inner leaf             | 4 x 100 | 1 x 7  |
    | main outer middle inner outer ... leaf   | 1 x 200 |        |
    | main outer                               | 3 x 100 |        |
    | main leaf                                | 1 x 100 | 2 x 3  |
    """
    thread = start(binary, "cycles", "page-faults")
    leaf = thread.program.address("leaf")
    in_outer, in_main = after_call(thread, "outer"), after_call(thread, "main")
    end_of_outer = thread.program.bias + binary.body("outer")[-1].address
    thread.sample(leaf, callers=[in_outer, in_main], period=100, times=4)
    thread.sample(leaf, callers=[in_outer, in_outer, in_main], period=200)
    thread.sample(end_of_outer, callers=[in_main], period=100, times=3)
    thread.sample(leaf, callers=[in_main], period=100)
    thread.sample(leaf, callers=[in_outer, in_main], period=7, event="page-faults")
    thread.sample(leaf, callers=[in_main], period=3, times=2, event="page-faults")
    thread.recording.write()


def hostile(function: str = f"f{HOSTILE}") -> None:
    """main calls `function`, at a cost of 5. The event, command, binary and source are hostile."""
    source, binary = f"s{HOSTILE}.c", Binary(Path(f"b{HOSTILE}").absolute())
    shutil.copy(SOURCES / "leaves.c", source)
    run("gcc", "-O1", "-g", source, "-o", "plain")
    run("objcopy", "--redefine-sym", f"alpha={function}", "plain", binary)
    plain = Binary(Path("plain"))
    thread = start(binary, f"e{HOSTILE}", comm=HOSTILE)
    alpha, main = (thread.program.bias + plain.functions[name].start for name in ("alpha", "main"))
    thread.sample(alpha, callers=[main + 1], period=5)
    thread.recording.write()


def change(leaves: Binary, times: int = 1, stray: bool = False) -> None:
    """Writes ./old and ./new, in which main calls the others. beta vanishes, and delta appears.

    Each function has its sample so many `times`. With `stray`, main has one more in ./new.
    """
    for name, costs in {
        "old": {"main": 100, "alpha": 200, "beta": 100},
        "new": {"main": 200, "alpha": 200, "delta": 400},
    }.items():
        thread = start(leaves)
        for function, cost in costs.items():
            callers = [thread.program.address("main") + 1] * (function != "main")
            count = times + (stray and (name, function) == ("new", "main"))
            thread.sample(
                thread.program.address(function), callers=callers, period=cost, times=count
            )
        thread.recording.write(name)

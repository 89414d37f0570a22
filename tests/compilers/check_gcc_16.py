# SPDX-License-Identifier: GPL-2.0-only
"""What only GCC 16 and later are given. check-gcc runs it with those."""

from pathlib import Path

import pytest
from test_gcc import gcc  # noqa: F401

from support.commands import run
from support.programs import SOURCES
from support.recording import simulate

HOISTED = """
#include "odds.h"
__attribute__((noipa)) void hoisted(unsigned long i, unsigned long **cells)
{
    if (is_multiple(i, 10))
        (*cells)[0] += i, rare();
    else
        (*cells)[1] ^= i, often();
    after();
}
int main(void)
{
    unsigned long cells[2] = {}, *first = cells;
    for (unsigned long i = 0; i < 20000; i++)
        hoisted(i, &first);
}
"""


def test_a_hoisted_instruction_does_not_heat_its_line(profgen, gcc):  # noqa: F811
    """Both arms load *cells, so that is done before the branch, in the name of one."""
    source = Path("hoisted.c").absolute()
    source.write_text(HOISTED)
    flags = f"-O2 -g -Wl,--build-id -I{SOURCES} -ffunction-sections -Wl,--gc-sections".split()
    run(gcc.command, *flags, source, SOURCES / "odds_sink.c", "-o", "app")
    simulate(Path("perf.data"), "--taken=101", Path("app").absolute())
    profgen.succeeds("--binary=app", "-o", "odds.gcov")

    assert gcc.odds(source, f"-I{SOURCES}")["hoisted"] == pytest.approx(10, abs=1.5)

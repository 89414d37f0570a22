# SPDX-License-Identifier: GPL-2.0-only
"""Functions that share their code or their name, and advice for the compiler that is in use."""

import re
import shutil
from pathlib import Path

import pytest

from support.commands import run
from support.programs import CLANG, GCC, MIX, PROBES
from support.recording import simulate

TWINS = """\
volatile unsigned sink;
static inline void left(unsigned i) {
    sink += i;
}
static inline void right(unsigned i) {

    sink += i;
}
__attribute__((noinline)) void first(unsigned n) {
    for (unsigned i = 0; i < n; i++)
        left(i);
}
__attribute__((noinline)) void second(unsigned n) {


    for (unsigned i = 0; i < n; i++)
        right(i);
}
int main(int argc, char **argv) {
    for (int i = 0; i < 3000; i++)
        (argc > 1 ? first : second)(argc * 50);
}
"""


def record_of(profile: str, name: str) -> str:
    (found,) = re.findall(rf"^{name}:.*\n(?: .*\n)*", profile, re.MULTILINE)
    return found


@pytest.mark.parametrize("linker", ["lld-22", "gold", "mold"])
def test_folded_functions_each_get_the_counts_on_their_own_lines(profgen, linker):
    Path("twins.c").write_text(TWINS)
    build = [*CLANG.split(), "-fno-unroll-loops", "-ffunction-sections", f"-fuse-ld={linker}"]
    run(*build, "-Wl,--icf=all,--build-id", "twins.c", "-o", "app")
    addresses = re.findall(r"(\w+) T (?:first|second)", run("nm", "app").stdout)
    assert addresses == addresses[::-1]
    simulate(Path("perf.data"), "--taken=101", Path("app").absolute())
    profile = profgen.text("app")
    first, second = record_of(profile, "first"), record_of(profile, "second")
    assert re.match(r"(?s)first(:[1-9]\d*){2}\n 1\.1: [1-9].* 2: left:\d+\n  1: [1-9]", first)
    assert re.match(r"(?s)second(:[1-9]\d*){2}\n 3\.1: [1-9].* 4: right:\d+\n  2: [1-9]", second)
    assert re.findall(r": ?(\d+)", first) == re.findall(r": ?(\d+)", second)


@pytest.mark.parametrize("flags", ["", f"{PROBES} -fno-unique-internal-linkage-names"])
def test_namesakes_are_listed_and_the_advice_parts_them(profgen, make, flags):
    command = f"{CLANG} {flags} -fno-inline odds.c odds_sink.c"
    simulate(Path("perf.data"), "--taken=101", make(command), "20000")
    note = (
        r"apart: namesake \(\d+\.\d%, at \S+/odds.c:\d+ and \S+/odds_sink.c:\d+\); build with (\S+)"
    )
    (advice,) = re.findall(note, profgen.succeeds("-o", "a.prof").stderr)
    simulate(Path("perf.data"), "--taken=101", make(f"{command} {advice}"), "20000")
    assert "of one name" not in profgen.succeeds("-o", "a.prof").stderr


@pytest.mark.quick
def test_a_form_that_libdw_lacks_is_named(profgen, make):
    flags = "-mllvm -minimize-addr-in-v5=Form"
    binary = make(f"{CLANG} {flags} odds.c odds_sink.c")
    simulate(Path("perf.data"), "--taken=101", binary, "2000")
    error = profgen.fails(binary)
    assert f"without {flags}" in error and "damaged" not in error


def test_gcc_with_only_line_tables_cannot_place_a_lambda(profgen):
    Path("app.cc").write_text(
        "volatile int v;\nint main() {\n[] {\nfor (int i = 0; i < 99999; i++)\nv = i;\n}();\n}\n"
    )
    for level, usable in (("-g1", False), ("-g", True)):
        run(*GCC.split()[:2], level, "-Wl,--build-id", "app.cc", "-o", "app")
        simulate(Path("perf.data"), "--taken=101", Path("app").absolute())
        warnings = profgen.succeeds("-o", "app.gcov").warnings
        assert bool(re.search(r"only line tables.*build it with -g\b", warnings)) != usable


def test_rust_is_given_rustcs_flags(profgen, make):
    """Debian 12's rustc cannot make bare line tables, so clang's are given its name."""
    app = Path(shutil.copy(make(f"clang-22 -O2 -gline-tables-only {MIX}"), "app")).absolute()
    app.write_bytes(app.read_bytes().replace(b"clang version", b"rustc version"))
    simulate(Path("perf.data"), "--taken=101", app)
    warnings = profgen.succeeds("-o", "a.prof").warnings
    assert "build it with -g (cargo: debug = 2)" in warnings and " -f" not in warnings

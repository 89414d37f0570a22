# SPDX-License-Identifier: GPL-2.0-only
"""Debian's programs, rebuilt by GCC from timer profiles. It downloads, so check-gcc runs it."""

import shutil
import subprocess
from pathlib import Path

import pytest

import fetch
from support import cache
from support.commands import BUILD_TIMEOUT, CHECKOUT, run
from support.recording import record_command

# The nanoseconds between samples, for a thin, a usual and a dense profile.
PERIODS = (4_000_000, 1_000_000, 100_000)
BZIP2 = "blocksort.c huffman.c crctable.c randtable.c compress.c decompress.c bzlib.c bzip2.c"

# For each source package: what the compiler is given, and the program's arguments.
PROGRAMS = {
    "bzip2": (f"-O2 {BZIP2}", "-c"),
    "ncompress": ("-O3 -std=gnu89 -DUTIME_H -DLSTAT -DUSERMEM=800000 compress*.c", "-c"),
    "lua5.4": ("-O2 src/l[!u]*.c src/lua.c src/lundump.c src/lutf8lib.c", "mix.lua"),
    "lzip": ('-O2 -DPROGVERSION="1" *.cc -lstdc++', "-3 -c"),
    "tinyxml2": ("-O3 -flto -I. tinyxml2.cpp reformat_xml.cc -lstdc++", ""),
}

# Gives TinyXML-2 work: makes a document of the lines of its input, then parses and prints it.
REFORMAT_XML = """\
#include <stdio.h>

#include "tinyxml2.h"

int main()
{
    tinyxml2::XMLPrinter text;
    char line[256];

    text.OpenElement("lines");
    for (int number = 0; fgets(line, sizeof(line), stdin); number++) {
        text.OpenElement("line");
        text.PushAttribute("number", number);
        text.PushText(line);
        text.CloseElement();
    }
    text.CloseElement();

    tinyxml2::XMLDocument document;

    for (int round = 0; round < 5; round++)
        if (document.Parse(text.CStr()))
            return 1;
    document.Print();
}
"""


def text(folder: str) -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(folder).glob("*.h")))


def answer(*command, given: bytes) -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("package", PROGRAMS)
def test_rebuilt_program_gives_the_same_answers(profgen, pytestconfig, package):
    sources = cache.shared(["source", package], lambda to: fetch.unpack_source(package, to / "all"))
    shutil.copytree(sources / "all", ".", dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "tests/bench/programs/mix.lua", ".")
    if package == "tinyxml2":
        Path("reformat_xml.cc").write_text(REFORMAT_XML)
    patterns, arguments = (words.split() for words in PROGRAMS[package])
    words = [word for pattern in patterns for word in sorted(Path().glob(pattern)) or [pattern]]
    gcc = [pytestconfig.getoption("gcc"), "-g", "-w", "-Wl,--build-id", *words, "-lm"]
    run(*gcc, "-o", "app", timeout=BUILD_TIMEOUT)
    trained, other = text("/usr/include/linux"), text("/usr/include")
    expected = {given: answer("./app", *arguments, given=given) for given in (trained, other)}
    assert all(expected.values())

    for period in PERIODS:
        answer(*record_command("./app", *arguments, options=f"-c {period}"), given=trained)
        profgen.succeeds("--binary=app", "-o", "app.gcov")
        run(*gcc, "-fauto-profile=app.gcov", "-o", "guided", timeout=BUILD_TIMEOUT)
        for given, output in expected.items():
            assert answer("./guided", *arguments, given=given) == output

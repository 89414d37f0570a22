# SPDX-License-Identifier: GPL-2.0-only
"""Builds the programs of tests/programs, each variant once."""

from pathlib import Path

from support import cache
from support.binary import Binary
from support.commands import BUILD_TIMEOUT, CHECKOUT, run

SOURCES = CHECKOUT / "tests/programs"
CLANG = "clang-22 -O2 -g -fdebug-info-for-profiling"
CLANGXX = "clang++-22 -O2 -g -fdebug-info-for-profiling"
GCC = "gcc -O2 -g"
GXX = "g++ -O2 -g"
PROBES = "-fpseudo-probe-for-profiling"
FRAMES = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
MIX = "mix.c mix_table.c"
SHAPES = "shapes.cc shapes_make.cc"
LIBRARY = "-shared -fPIC"


class Builder:
    """Results are shared between tests: copy one before changing it."""

    def __init__(self, folder: Path):
        self._folder = folder
        self._built: dict[tuple[str, str], Binary] = {}

    def __call__(self, command: str, name: str = "app") -> Binary:
        """`command` is a compiler's command line without -o. Steps may be joined by &&."""
        if (command, name) not in self._built:
            self._built[command, name] = self._build(command, name)
        return self._built[command, name]

    def tool(self, name: str) -> Binary:
        """A library of tests/tools, to be preloaded."""
        return self(f"gcc -O2 -D_GNU_SOURCE {LIBRARY} ../tools/{name}.c", f"lib{name}.so")

    def _build(self, command: str, name: str) -> Binary:
        line = f"{command} -o {name}"

        def compile_in(folder: Path) -> None:
            for step in line.split("&&"):
                words = (SOURCES / w if (SOURCES / w).is_file() else w for w in step.split())
                run(*words, cwd=folder, timeout=BUILD_TIMEOUT)

        if cache.can_share(line.split()):
            return Binary(cache.shared(line.split(), compile_in) / name)
        folder = self._folder / str(len(list(self._folder.iterdir())))
        folder.mkdir()
        compile_in(folder)
        return Binary(folder / name)


def marked_line(source: str, word: str) -> int:
    """The number of the line that ends in the comment `word`."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"/* {word} */"))
    return number

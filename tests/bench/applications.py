# SPDX-License-Identifier: GPL-2.0-only
"""Real programs that are recorded on one input, optimised, and then judged on another."""

import hashlib
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import fetch
from steps import PROGRAMS, building, is_stale, record_enough, run, simulate

CLANG_FLAGS = [
    "-O2",
    "-gline-tables-only",
    "-fdebug-info-for-profiling",
    "-funique-internal-linkage-names",
    "-fno-omit-frame-pointer",
    "-Wl,--emit-relocs",
]
CLANG = ("clang-22", *CLANG_FLAGS)
# The map changes no instruction, so one build and its recordings serve every optimiser.
MAPPED_CLANG = (*CLANG, "-ffunction-sections", "-fbasic-block-address-map")
GCC = ("gcc", "-O2", "-g", "-fno-omit-frame-pointer")


class WrongAnswer(Exception):
    pass


@dataclass(frozen=True)
class Input:
    script: Path
    answer: str


@dataclass(frozen=True)
class Recipe:
    title: str
    # The compiler's arguments, given a folder to keep fetched sources in.
    sources: Callable[[Path], list[str | Path]]
    training: Input  # half a second, which the simulator makes a minute
    evaluation: Input  # a tenth of a second
    compiler: tuple[str, ...] = MAPPED_CLANG
    simulation: tuple[str, ...] = ("--taken=1009",)


def duktape_sources(_: Path) -> list[str | Path]:
    tree = Path("/usr/share/duktape")
    return [f"-I{tree}", tree / "duktape.c", PROGRAMS / "duk_main.c"]


def lua_sources(folder: Path) -> list[str | Path]:
    tree = folder / "lua"
    if is_stale(tree):
        with building(tree) as partial:
            fetch.unpack_source("lua5.4", partial)
    # Lua would take both from the clock, and no two runs would go the same way.
    seeds = ["-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"]
    files = sorted(file for file in tree.glob("src/*.c") if file.name != "luac.c")
    return ["-DLUA_USE_POSIX", *seeds, *files]


def sqlite_sources(folder: Path) -> list[str | Path]:
    tree = folder / "sqlite"
    if is_stale(tree):
        with building(tree) as partial:
            fetch.unpack_source("sqlite3", partial)
            run("make", "-f", "Makefile.linux-gcc", "TOP=.", "sqlite3.c", cwd=partial)
    options = ["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_TEMP_STORE=3"]
    return [*options, f"-I{tree}", tree / "sqlite3.c", PROGRAMS / "sqlite_main.c"]


RECIPES = {
    "duk": Recipe(
        "Duktape",
        duktape_sources,
        Input(PROGRAMS / "mix.js", "343301"),
        Input(PROGRAMS / "words.js", "59549 1476 1339"),
        compiler=CLANG,
        simulation=("--taken=503", "--runs=2"),
    ),
    "lua": Recipe(
        "Lua",
        lua_sources,
        Input(PROGRAMS / "mix.lua", "1823831"),
        Input(PROGRAMS / "words.lua", "1289 4350 e 7937"),
    ),
    "sqlite": Recipe(
        "SQLite",
        sqlite_sources,
        Input(PROGRAMS / "shop.sql", "967 152957218"),
        Input(PROGRAMS / "flights.sql", "11483 2031563 7977 179"),
    ),
}
VARIANTS = {
    "duk-gcc": replace(RECIPES["duk"], compiler=GCC, simulation=("--taken=2003",)),
    "duk-map": replace(RECIPES["duk"], compiler=MAPPED_CLANG, simulation=("--taken=1009",)),
    "duk-probes": replace(RECIPES["duk"], compiler=(*CLANG, "-fpseudo-probe-for-profiling")),
}


class Application:
    """The builds and recordings of one recipe, each made at its first use."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.name = name
        self.recipe = (RECIPES | VARIANTS)[name]

    def binary(self) -> Path:
        binary = self.folder / self.name
        if is_stale(binary):
            with building(binary) as partial:
                self._compile(partial)
                self.check(partial)
        return binary

    def branch_recording(self) -> Path:
        """Simulated, of the training run."""
        recording = self.folder / f"{self.name}-lbr.data"
        script = self.recipe.training.script
        return simulate(recording, self.recipe.simulation, self.binary(), script)

    def clock_recording(self, rate: int = 1) -> Path:
        """Real, with call chains, of the training run, at `rate` times `record`'s default."""
        recording = self.folder / f"{self.name}-clock{rate if rate > 1 else ''}.data"
        return record_enough(recording, self.binary(), self.recipe.training.script, rate=rate)

    def instrumented_profile(self) -> Path:
        profile = self.folder / f"{self.name}.profdata"
        if is_stale(profile, self.binary()):
            with building(profile) as partial:
                binary, counts = partial.with_name(self.name), partial.with_name("counts")
                self._compile(binary, f"-fprofile-generate={counts}")
                run(binary, self.recipe.training.script)
                run("llvm-profdata-22", "merge", counts, "-o", partial)
        return profile

    def recompiled(self, profiles: Mapping[str, Path], *flags: str) -> Path:
        """Each of `profiles` is given to the compiler as OPTION=PATH."""
        return self.optimised(self._compile, profiles, *flags)

    def optimised(
        self, optimise: Callable[..., None], profiles: Mapping[str, Path], *flags: str
    ) -> Path:
        """Calls optimise(OUTPUT, OPTION...), unless it has had these flags and these bytes."""
        inputs = flags, [(option, path.read_bytes()) for option, path in profiles.items()]
        digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
        binary = self.folder / "optimised" / f"{self.name}-{digest[:16]}"
        if is_stale(binary, self.binary()):
            with building(binary) as partial:
                options = [f"{option}={path}" for option, path in profiles.items()]
                optimise(partial, *flags, *options)
                self.check(partial)
        return binary

    def check(self, binary: Path) -> None:
        for given in (self.recipe.training, self.recipe.evaluation):
            answer = subprocess.check_output([binary, given.script], text=True).strip()
            if answer != given.answer:
                raise WrongAnswer(f"{binary} {given.script}: {answer!r}, not {given.answer!r}")

    def _compile(self, binary: Path, *flags: str) -> None:
        sources = self.recipe.sources(self.folder / "sources")
        run(*self.recipe.compiler, *flags, *sources, "-lm", "-o", binary)

# SPDX-License-Identifier: GPL-2.0-only
"""Real programs that are recorded on one input, optimised, and then judged on another."""

import hashlib
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import inputs
import sources
from steps import PROGRAMS, building, is_stale, record_bursts, record_enough, run, simulate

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
# Branch stacks need no frame pointers.
PROBES = (
    "-gline-tables-only",
    "-fpseudo-probe-for-profiling",
    "-funique-internal-linkage-names",
    "-ffunction-sections",
    "-fbasic-block-address-map",
    "-Wl,--emit-relocs",
)


class WrongAnswer(Exception):
    pass


@dataclass(frozen=True)
class Input:
    script: Path | Callable[[], Iterator[str]]  # a file, or what generates its text
    answer: str


@dataclass(frozen=True)
class Recipe:
    title: str
    arguments: Callable[[Path], sources.Arguments]
    training: Input  # half a second, which the simulator makes a minute
    evaluation: Input  # a tenth of a second
    compiler: tuple[str, ...] = MAPPED_CLANG
    sampling: tuple[str, ...] = ()  # more flags, for the builds that give or use samples
    simulation: tuple[str, ...] = ("--taken=1009",)


RECIPES = {
    "duk": Recipe(
        "Duktape",
        sources.duktape,
        Input(PROGRAMS / "mix.js", "343301"),
        Input(PROGRAMS / "words.js", "59549 1476 1339"),
        compiler=CLANG,
        simulation=("--taken=503", "--runs=2"),
    ),
    "lua": Recipe(
        "Lua",
        sources.lua,
        Input(PROGRAMS / "mix.lua", "1823831"),
        Input(PROGRAMS / "words.lua", "1289 4350 e 7937"),
    ),
    "sqlite": Recipe(
        "SQLite",
        sources.sqlite,
        Input(PROGRAMS / "shop.sql", "967 152957218"),
        Input(PROGRAMS / "flights.sql", "11483 2031563 7977 179"),
    ),
}
# The small programs gain as much from a poor profile as from a good one. These do not.
LARGE = {
    "cpython": Recipe(
        "CPython",
        sources.cpython,
        Input(PROGRAMS / "office.py", "192602"),
        Input(PROGRAMS / "sheet.py", "1005 70231"),
        compiler=("clang-22", "-O2", "-fuse-ld=lld"),
        sampling=PROBES,
    ),
    "redis": Recipe(
        "Redis",
        sources.redis,
        Input(inputs.forum_commands, "7467236 378874406"),
        Input(inputs.shop_commands, "1430208 84648814"),
        compiler=("clang-22", "-O2", "-fuse-ld=lld", "-flto=thin"),
        sampling=(*PROBES, "-Wl,--lto-basic-block-address-map"),
    ),
    "xerces": Recipe(
        "Xerces-C++",
        sources.xerces,
        Input(inputs.orders_document, "57 403991 3719560"),
        Input(inputs.library_document, "92 129998 1091808"),
        compiler=("clang++-22", "-O2", "-fuse-ld=lld"),
        sampling=PROBES,
    ),
}
VARIANTS = {
    "duk-map": replace(RECIPES["duk"], compiler=MAPPED_CLANG, simulation=("--taken=1009",)),
    "duk-probes": replace(RECIPES["duk"], compiler=(*CLANG, "-fpseudo-probe-for-profiling")),
}


class Application:
    """The builds and recordings of one recipe, each made at its first use."""

    def __init__(self, folder: Path, name: str, recipe: Recipe | None = None) -> None:
        self.folder = folder
        self.name = name
        self.recipe = recipe or (RECIPES | LARGE | VARIANTS)[name]

    def training(self) -> Path:
        return self._file(self.recipe.training)

    def evaluation(self) -> Path:
        return self._file(self.recipe.evaluation)

    def binary(self) -> Path:
        """The build that is recorded."""
        binary = self.folder / self.name
        if is_stale(binary):
            with building(binary) as partial:
                self._compile(partial, *self.recipe.sampling)
                self.check(partial)
        return binary

    def branch_recording(self) -> Path:
        """Simulated, of the training run."""
        recording = self.folder / f"{self.name}-lbr.data"
        return simulate(recording, self.recipe.simulation, self.binary(), self.training())

    def clock_recording(self) -> Path:
        """Real, with call chains, of the training run."""
        recording = self.folder / f"{self.name}-clock.data"
        return record_enough(recording, self.binary(), self.training())

    def burst_recording(self, profgen: Path, *options: str) -> Path:
        """By `record -b`, of the training run."""
        recording = self.folder / f"{self.name}-bursts{''.join(options)}.data"
        return record_bursts(profgen, recording, options, self.binary(), self.training())

    def instrumented_pgo(self) -> Path:
        """The build that uses the counts of an instrumented one."""
        binary = self.folder / f"{self.name}-instrumented-pgo"
        if is_stale(binary, self.binary()):
            # GCC names its counts by the output, so both builds have the same.
            with building(binary) as partial:
                counts = partial.with_name("counts")
                self._compile(partial, f"-fprofile-generate={counts}")
                run(partial, self.training())
                if raw := list(counts.glob("*.profraw")):
                    run("llvm-profdata-22", "merge", *raw, "-o", counts / "default.profdata")
                self._compile(partial, f"-fprofile-use={counts}")
                self.check(partial)
        return binary

    def recompiled(self, profiles: Mapping[str, Path], *flags: str) -> Path:
        """Each of `profiles` is given to the compiler as OPTION=PATH."""
        return self.optimised(self._compile, profiles, *self.recipe.sampling, *flags)

    def optimised(
        self, optimise: Callable[..., None], profiles: Mapping[str, Path], *flags: str
    ) -> Path:
        """Calls optimise(OUTPUT, OPTION...), unless it has had these flags and these bytes."""
        given = flags, [(option, path.read_bytes()) for option, path in profiles.items()]
        digest = hashlib.sha256(repr(given).encode()).hexdigest()
        binary = self.folder / "optimised" / f"{self.name}-{digest[:16]}"
        if is_stale(binary, self.binary()):
            with building(binary) as partial:
                options = [f"{option}={path}" for option, path in profiles.items()]
                optimise(partial, *flags, *options)
                self.check(partial)
        return binary

    def check(self, binary: Path) -> None:
        for given in (self.recipe.training, self.recipe.evaluation):
            script = self._file(given)
            answer = subprocess.check_output([binary, script], text=True).strip()
            if answer != given.answer:
                raise WrongAnswer(f"{binary} {script}: {answer!r}, not {given.answer!r}")

    def _file(self, given: Input) -> Path:
        if isinstance(given.script, Path):
            return given.script
        file = self.folder / "inputs" / given.script.__name__
        if is_stale(file):
            with building(file) as partial:
                partial.write_text("".join(given.script()))
        return file

    def _compile(self, binary: Path, *flags: str) -> None:
        arguments = self.recipe.arguments(self.folder / "sources")
        run(*self.recipe.compiler, *flags, *arguments, "-lm", "-o", binary)

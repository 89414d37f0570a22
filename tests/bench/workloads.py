# SPDX-License-Identifier: GPL-2.0-only
"""The programs and recordings that the suites measure, each built at its first use.

duk  a small clang-built PIE, DWARF 5; with lua and sqlite, it is in applications.py
ledger  a small clang-built C++ program, full of templates and branches that miss
formulas  another, with variants, virtual calls and exceptions
depots  another, whose containers outgrow the caches
routes  a gcc-built one, of tight loops over arrays
jvm  a large gcc-built C++ shared object, with compressed DWARF in a separate file
rustc  deep call chains of long Rust and C++ names, with symbol tables only
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import fetch
from applications import CLANG_FLAGS, RECIPES, Application
from steps import (
    PROGRAMS,
    TOOLS,
    building,
    is_stale,
    record_clock,
    record_enough,
    record_million,
    run,
    simulate,
)

DUK_SCRIPT = PROGRAMS / "mix.js"
DUK_RECORDINGS = {  # simrecord's options
    "duk": ["--taken=1009", "--miss=503", "--runs=2"],
    "duk-eight": ["--taken=2003", "--runs=8", "--concurrent"],
}
CPP_ROUNDS = "30"
CPP_PROGRAMS = {  # the compiler, and the period of misses
    # libstdc++ 12's stable_sort uses what its own headers deprecate.
    "ledger": (["clang++-22", "-Wno-deprecated-declarations", *CLANG_FLAGS], 101),
    "formulas": (["clang++-22", *CLANG_FLAGS], 37),
    "depots": (["clang++-22", *CLANG_FLAGS], 101),
    "routes": (["g++", "-O2", "-g"], 37),
}
# simrecord's options, besides the event; the last --max-skid counts.
SKID_MODES: dict[str, list[str]] = {
    "skid8": ["--max-skid=8"],
    "skid40": [],
    "frozen": ["--freeze=0"],
    "no-flags": ["--no-flags"],
    "no-stack": ["--no-lbr"],
    "frozen-later": ["--freeze=12"],
    "frozen-no-flags": ["--freeze=0", "--no-flags"],
    "stalls": ["--stalls"],
    "geometric": ["--skid-shape=geometric"],
    "late": ["--skid-shape=late"],
    "wrong-path": ["--wrong-path", "--depth=16"],
    "varying-period": ["--vary-period"],
    "perceptron": ["--predictor=perceptron"],
}
JDK_PACKAGES = ["openjdk-17-dbg", "openjdk-17-jre-headless", "openjdk-17-jdk-headless"]
JAVA_HOME = "usr/lib/jvm/java-17-openjdk-amd64"
# -Xcomp compiles every method that runs, which exercises much of libjvm.so.
JAVA_ARGUMENTS = ["-Xcomp", "-XX:+UseSerialGC", "--list-modules"]


def build_id(binary: Path) -> str:
    notes = subprocess.check_output(["readelf", "-n", binary], text=True)
    match = re.search(r"Build ID: (\w+)", notes)
    if not match:
        sys.exit(f"bench: {binary} has no build ID")
    return match[1]


class Workloads:
    """A folder of built workloads. Delete a file to have it, and what follows from it, rebuilt."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def plugin(self, name: str) -> Path:
        plugin, source = self.folder / f"{name}.so", TOOLS / f"{name}.c"
        if is_stale(plugin, source):
            with building(plugin) as partial:
                run("cc", "-O2", "-shared", "-fPIC", source, "-o", partial)
        return plugin

    def application(self, name: str) -> Application:
        return Application(self.folder, name)

    def duk(self) -> Path:
        return self.application("duk").binary()

    def duk_recording(self, name: str) -> Path:
        if name == "duk-lbr":
            return self.application("duk").branch_recording()
        return self._record(name, DUK_RECORDINGS[name], self.duk(), DUK_SCRIPT)

    def probed_duk(self) -> Path:
        return self.application("duk-probes").binary()

    def both_stacks_recording(self, binary: Path) -> Path:
        return self._record(f"{binary.name}-stacks", ["-g", "--taken=283"], binary, DUK_SCRIPT)

    def both_stacks_script(self, binary: Path) -> Path:
        """The same as text for llvm-profgen, which misreads the call chains of perf 6.1."""
        recording = self.both_stacks_recording(binary)
        script = recording.with_suffix(".script")
        if is_stale(script, recording):
            fields = ["--show-mmap-events", "-F", "ip,brstack"]
            plugin = f"--dlfilter={self.plugin('both_stacks')}"
            with building(script) as partial, partial.open("w") as text:
                command = ["perf", "script", f"--input={recording}", plugin, *fields]
                subprocess.run(command, stdout=text, check=True)
        return script

    def duk_timer_recording(self) -> Path:
        return record_million(self.folder / "duk-timer.data", self.duk(), DUK_SCRIPT)

    def program(self, name: str) -> Path:
        if name in RECIPES:
            return self.application(name).binary()
        return self._compile(name, f"{name}.cc", *CPP_PROGRAMS[name][0])

    def skid_recording(self, name: str, mode: str) -> Path:
        period = 211 if name == "duk" else CPP_PROGRAMS[name][1]
        argument = str(DUK_SCRIPT) if name == "duk" else CPP_ROUNDS
        options = [f"--miss-skid={period}", "--max-skid=40", *SKID_MODES[mode]]
        return self._record(f"{name}-{mode}", options, self.program(name), argument)

    def spe_recording(self, name: str) -> Path:
        argument = str(self.application(name).training()) if name in RECIPES else CPP_ROUNDS
        return self._record(f"{name}-spe", ["--spe=2003"], self.program(name), argument)

    def clock_recording(self, name: str) -> Path:
        if name in RECIPES:
            return self.application(name).clock_recording()
        return record_enough(self.folder / f"{name}-clock.data", self.program(name), CPP_ROUNDS)

    def chase(self) -> Path:
        return self._compile("chase", "chase.c", "clang-22", *CLANG_FLAGS)

    def chase_clock_recording(self) -> Path:
        return self._record_clock("chase-clock", 1, self.chase())

    def rustc_recording(self) -> Path:
        # A launcher may stand in front of the compiler, and QEMU follows no exec.
        sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
        arguments = ["-O", "-Ccodegen-units=1", "--emit=obj", "-o", str(self.folder / "words.o")]
        options = ["--instructions=20011", "--no-lbr", "-g"]
        rustc = Path(sysroot, "bin/rustc")
        return self._record("rustc", options, rustc, *arguments, PROGRAMS / "words.rs")

    def duk_dwarf_recording(self) -> Path:
        options = ("--call-graph=dwarf",)
        return self._record_clock("duk-dwarf", 10, self.duk(), DUK_SCRIPT, options=options)

    def make_recording(self) -> Path:
        """Hundreds of short processes, most of them GCC, which Debian strips."""
        recording = self.folder / "make.data"
        if is_stale(recording):
            with building(recording) as partial:
                tree = partial.with_name("redis")
                fetch.unpack_source("redis", tree)
                make = "make -j2 CC=gcc MALLOC=libc OPTIMIZATION=-O1 2>&1"
                run("perf", "record", "-qg", "-o", partial, "--", "sh", "-c", make, cwd=tree)
        return recording

    def ls_recording(self) -> Path:
        return self._record_plainly("ls", "-g", "--", "ls", "-l", "/usr/bin")

    def clang_dwarf_recording(self) -> Path:
        clang = ("clang-22", "-O1", "-c", "-o", "/dev/null", "/usr/share/duktape/duktape.c")
        return self._record_plainly("clang-dwarf", "--call-graph=dwarf", "--", *clang)

    def libjvm(self) -> Path:
        """As Debian ships it: stripped."""
        return self._link("libjvm.so", self._jdk() / JAVA_HOME / "lib/server/libjvm.so")

    def libjvm_debug(self) -> Path:
        ident = build_id(self.libjvm())
        debug = self._jdk() / f"usr/lib/debug/.build-id/{ident[:2]}/{ident[2:]}.debug"
        return self._link("libjvm.debug", debug)

    def libjvm_unstripped(self) -> Path:
        """For llvm-profgen, which needs symbols in the binary, and knows it by its base name."""
        whole = self.folder / "unstripped/libjvm.so"
        if is_stale(whole, self.libjvm()):
            with building(whole) as partial:
                run("eu-unstrip", self.libjvm(), self.libjvm_debug(), "-o", partial)
        return whole

    def jvm_recording(self) -> Path:
        return self._record("jvm", ["--taken=1009"], self._java(), *JAVA_ARGUMENTS)

    def jvm_timer_recording(self) -> Path:
        return record_million(self.folder / "jvm-timer.data", self._java(), *JAVA_ARGUMENTS)

    def _java(self) -> Path:
        return self._jdk() / JAVA_HOME / "bin/java"

    def _jdk(self) -> Path:
        """Unpacked, not installed, so that an upgrade cannot part it from its recording."""
        jdk = self.folder / "jdk"
        if is_stale(jdk):
            with building(jdk) as partial:
                fetch.unpack_packages(JDK_PACKAGES, partial)
                # The package's jvm.cfg is a link into /etc.
                lib = partial / JAVA_HOME / "lib"
                (lib / "jvm.cfg").unlink(missing_ok=True)
                shutil.copy(lib / "jvm.cfg-default", lib / "jvm.cfg")
        return jdk

    def _link(self, name: str, target: Path) -> Path:
        link = self.folder / name
        if link.resolve() != target.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(target)
        return link

    def _compile(self, name: str, source: str, *compiler: str) -> Path:
        binary = self.folder / name
        if is_stale(binary):
            with building(binary) as partial:
                run(*compiler, PROGRAMS / source, "-o", partial)
        return binary

    def _record_plainly(self, name: str, *arguments: str) -> Path:
        """With perf's own choice of event and rate, and so with the kernel if that is allowed."""
        recording = self.folder / f"{name}.data"
        if is_stale(recording):
            with building(recording) as partial:
                run("perf", "record", "-q", "-o", partial, *arguments)
        return recording

    def _record_clock(
        self,
        name: str,
        runs: int,
        program: Path,
        *arguments: str | Path,
        options: tuple[str, ...] = (),
    ) -> Path:
        return record_clock(
            self.folder / f"{name}.data", runs, program, *arguments, options=options
        )

    def _record(self, name: str, options: list[str], program: Path, *arguments: str | Path) -> Path:
        return simulate(self.folder / f"{name}.data", options, program, *arguments)

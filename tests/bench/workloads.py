# SPDX-License-Identifier: GPL-2.0-only
"""The programs and recordings that the suites measure, each built at its first use.

duk  a small clang-built PIE, DWARF 5
ledger  a small clang-built C++ program, full of templates and branches that miss
formulas  another, with variants, virtual calls and exceptions
routes  a gcc-built one, of tight loops over arrays
jvm  a large gcc-built C++ shared object, with compressed DWARF in a separate file
rustc  deep call chains of long Rust and C++ names, with symbol tables only
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
TOOLS = Path(__file__).resolve().parents[1] / "tools"
DUKTAPE = Path("/usr/share/duktape")
DUK_SCRIPT = PROGRAMS / "mix.js"
CLANG_FLAGS = [
    "-O2",
    "-gline-tables-only",
    "-fdebug-info-for-profiling",
    "-funique-internal-linkage-names",
    "-fno-omit-frame-pointer",
    "-Wl,--emit-relocs",
]
CLANG = ("clang-22", *CLANG_FLAGS)
GCC = ("gcc", "-O2", "-g", "-fno-omit-frame-pointer")
DUK_RECORDINGS = {  # simrecord's options
    "duk": ["--taken=1009", "--miss=503", "--runs=2"],
    "duk-lbr": ["--taken=503", "--runs=2"],
    "duk-eight": ["--taken=2003", "--runs=8", "--concurrent"],
}
CPP_ROUNDS = "30"
CPP_PROGRAMS = {  # the compiler, and the period of misses
    # libstdc++ 12's stable_sort uses what its own headers deprecate.
    "ledger": (["clang++-22", "-Wno-deprecated-declarations", *CLANG_FLAGS], 101),
    "formulas": (["clang++-22", *CLANG_FLAGS], 37),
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
# As `perf profgen record` would on a machine with no counters.
RECORD_CLOCK = ["perf", "record", "-q", "--buildid-mmap", "-g", "-e", "cpu-clock:u", "-c", "200003"]
# 50 kHz, so that a million samples take 20 seconds. The last -c counts.
SHORT_PERIOD = ("-c", "20011")
JDK_PACKAGES = ["openjdk-17-dbg", "openjdk-17-jre-headless", "openjdk-17-jdk-headless"]
JAVA_HOME = "usr/lib/jvm/java-17-openjdk-amd64"
# -Xcomp compiles every method that runs, which exercises much of libjvm.so.
JAVA_ARGUMENTS = ["-Xcomp", "-XX:+UseSerialGC", "--list-modules"]


def run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, stdout=subprocess.DEVNULL, check=True)


def is_stale(target: Path, *sources: Path) -> bool:
    return not target.exists() or any(s.stat().st_mtime > target.stat().st_mtime for s in sources)


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Yields the path to build at, so that an interrupted build is never taken for a whole one."""
    print(f"building {target}", file=sys.stderr)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="partial-") as folder:
        partial = Path(folder, target.name)
        yield partial
        partial.replace(target)


def compile_duk(binary: Path, *flags: str, compiler: tuple[str, ...] = CLANG) -> None:
    sources = [DUKTAPE / "duktape.c", PROGRAMS / "duk_main.c"]
    run(*compiler, *flags, f"-I{DUKTAPE}", *sources, "-lm", "-o", binary)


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

    def duk(self) -> Path:
        binary = self.folder / "duk"
        if is_stale(binary):
            with building(binary) as partial:
                compile_duk(partial)
        return binary

    def duk_recording(self, name: str) -> Path:
        return self._record(name, DUK_RECORDINGS[name], self.duk(), DUK_SCRIPT)

    def probed_duk(self) -> Path:
        binary = self.folder / "duk-probes"
        if is_stale(binary):
            with building(binary) as partial:
                compile_duk(partial, "-fpseudo-probe-for-profiling")
        return binary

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

    def duk_clock_recording(self) -> Path:
        return self._record_clock("duk-clock", 20, self.duk(), DUK_SCRIPT)

    def duk_timer_recording(self) -> Path:
        return self._record_clock("duk-timer", 32, self.duk(), DUK_SCRIPT, options=SHORT_PERIOD)

    def duk_instrumented_profile(self) -> Path:
        profile = self.folder / "duk.profdata"
        if is_stale(profile, self.duk()):
            with building(profile) as partial:
                binary, counts = partial.with_name("duk"), partial.with_name("counts")
                compile_duk(binary, f"-fprofile-generate={counts}")
                run(binary, DUK_SCRIPT)
                run("llvm-profdata-22", "merge", counts, "-o", partial)
        return profile

    def optimised_duk(self, compiler: tuple[str, ...], option: str, profile: Path) -> Path:
        """Named after all that goes into it, so only a profile with new bytes costs a build."""
        digest = hashlib.sha256(repr((compiler, option)).encode() + profile.read_bytes())
        binary = self.folder / "optimised" / f"duk-{digest.hexdigest()[:16]}"
        if is_stale(binary, self.gcc_duk() if compiler == GCC else self.duk()):
            with building(binary) as partial:
                compile_duk(partial, f"{option}={profile}", compiler=compiler)
        return binary

    def gcc_duk(self) -> Path:
        binary = self.folder / "duk-gcc"
        if is_stale(binary):
            with building(binary) as partial:
                compile_duk(partial, compiler=GCC)
        return binary

    def gcc_duk_recording(self) -> Path:
        return self._record("duk-gcc", ["--taken=2003"], self.gcc_duk(), DUK_SCRIPT)

    def gcc_duk_clock_recording(self) -> Path:
        return self._record_clock("duk-gcc-clock", 20, self.gcc_duk(), DUK_SCRIPT)

    def program(self, name: str) -> Path:
        if name == "duk":
            return self.duk()
        return self._compile(name, f"{name}.cc", *CPP_PROGRAMS[name][0])

    def skid_recording(self, name: str, mode: str) -> Path:
        period = 211 if name == "duk" else CPP_PROGRAMS[name][1]
        argument = str(DUK_SCRIPT) if name == "duk" else CPP_ROUNDS
        options = [f"--miss-skid={period}", "--max-skid=40", *SKID_MODES[mode]]
        return self._record(f"{name}-{mode}", options, self.program(name), argument)

    def ledger_clock_recording(self) -> Path:
        return self._record_clock("ledger-clock", 40, self.program("ledger"), CPP_ROUNDS)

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
        java = self._java()
        return self._record_clock("jvm-timer", 2, java, *JAVA_ARGUMENTS, options=SHORT_PERIOD)

    def _java(self) -> Path:
        return self._jdk() / JAVA_HOME / "bin/java"

    def _jdk(self) -> Path:
        """Unpacked, not installed, so that an upgrade cannot part it from its recording."""
        jdk = self.folder / "jdk"
        if is_stale(jdk):
            with building(jdk) as partial:
                run("apt-get", "download", *JDK_PACKAGES, cwd=partial.parent)
                for package in partial.parent.glob("*.deb"):
                    run("dpkg", "-x", package, partial)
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

    def _record_clock(
        self,
        name: str,
        runs: int,
        program: Path,
        *arguments: str | Path,
        options: tuple[str, ...] = (),
    ) -> Path:
        """Makes NAME.data with the real perf."""
        recording = self.folder / f"{name}.data"
        repeat = ["sh", "-ec", f'for _ in $(seq {runs}); do "$@"; done', "sh"]
        if is_stale(recording, program):
            with building(recording) as partial:
                run(*RECORD_CLOCK, *options, "-o", partial, "--", *repeat, program, *arguments)
        return recording

    def _record(self, name: str, options: list[str], program: Path, *arguments: str | Path) -> Path:
        """Makes NAME.data, and beside it NAME.data.truth with the exact counts."""
        recording = self.folder / f"{name}.data"
        if is_stale(recording, program):
            with building(recording) as partial:
                run(TOOLS / "simrecord", "-o", partial, *options, "--", program, *arguments)
                Path(f"{partial}.truth").replace(f"{recording}.truth")
        return recording

# SPDX-License-Identifier: GPL-2.0-only
"""The programs and recordings that the suites measure, each built at its first use.

duk  a small clang-built PIE, DWARF 5
jvm  a large gcc-built C++ shared object, with compressed DWARF in a separate file
"""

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
DUK_FLAGS = [
    "-O2",
    "-gline-tables-only",
    "-fdebug-info-for-profiling",
    "-funique-internal-linkage-names",
    "-fno-omit-frame-pointer",
    "-Wl,--emit-relocs",
]
DUK_RECORDINGS = {  # simrecord's options
    "duk": ["--taken=1009", "--miss=503", "--runs=2"],
    "duk-lbr": ["--taken=503", "--runs=2"],
    "duk-skid": ["--miss-skid=211"],
}
JDK_PACKAGES = ["openjdk-17-dbg", "openjdk-17-jre-headless", "openjdk-17-jdk-headless"]
JAVA_HOME = "usr/lib/jvm/java-17-openjdk-amd64"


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

    def floor_plugin(self) -> Path:
        plugin, source = self.folder / "floor.so", TOOLS / "floor.c"
        if is_stale(plugin, source):
            with building(plugin) as partial:
                run("cc", "-O2", "-shared", "-fPIC", source, "-o", partial)
        return plugin

    def duk(self) -> Path:
        binary = self.folder / "duk"
        if is_stale(binary):
            sources = [DUKTAPE / "duktape.c", PROGRAMS / "duk_main.c"]
            with building(binary) as partial:
                run("clang-22", *DUK_FLAGS, f"-I{DUKTAPE}", *sources, "-lm", "-o", partial)
        return binary

    def duk_recording(self, name: str) -> Path:
        return self._record(name, DUK_RECORDINGS[name], self.duk(), PROGRAMS / "mix.js")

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
        # -Xcomp compiles every method that runs, which exercises much of libjvm.so.
        java = self._jdk() / JAVA_HOME / "bin/java"
        arguments = ["-Xcomp", "-XX:+UseSerialGC", "--list-modules"]
        return self._record("jvm", ["--taken=1009"], java, *arguments)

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

    def _record(self, name: str, options: list[str], program: Path, *arguments: str | Path) -> Path:
        """Makes NAME.data, and beside it NAME.data.truth with the exact counts."""
        recording = self.folder / f"{name}.data"
        if is_stale(recording, program):
            with building(recording) as partial:
                run(TOOLS / "simrecord", "-o", partial, *options, "--", program, *arguments)
                Path(f"{partial}.truth").replace(f"{recording}.truth")
        return recording

# SPDX-License-Identifier: GPL-2.0-only
"""Runs the product as a user would. Any sanitizer report fails the test."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.commands import CHECKOUT, TIMEOUT, Argument, run

FAILURE, USAGE, INTERRUPTED, READER_LEFT = 1, 2, 130, 141
WRAPPER = CHECKOUT / "scripts/perf-profgen"
SHIM = CHECKOUT / "scripts/shim/perf"


@dataclass
class Result:
    status: int
    stdout: bytes
    stderr: str

    def _messages(self, kind: str) -> str:
        """The messages of one kind, with the indented lines that continue them."""
        pattern = rf"^perf-profgen: {kind}: .*\n(?:[ \t].*\n)*"
        return "".join(re.findall(pattern, self.stderr, re.MULTILINE))

    @property
    def errors(self) -> str:
        return self._messages("error")

    @property
    def warnings(self) -> str:
        return self._messages("warning")


class Build:
    """One folder of make's outputs."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.driver = folder / "profgen"
        self.plugin = folder / "profgen.so"
        self.preload = None
        if needed := re.search(r"lib[at]san\.so", run("readelf", "--dynamic", self.plugin).stdout):
            self.preload = run("gcc", f"-print-file-name={needed[0]}").stdout.strip()


class Product:
    """Works in the current folder, and like perf reads ./perf.data unless told otherwise."""

    OUTPUT = Path("out.prof")
    TEXT = ("--format=text", "-o", str(OUTPUT))

    def __init__(self, build: Build, reports: Path):
        self.build = build
        self._reports = reports

    @property
    def environment(self) -> dict[str, str]:
        added = {"PERF_PROFGEN_DRIVER": str(self.build.driver)}
        if self.build.preload:
            # perf leaks, so the reports decide and not the exit status. Naming the frames of
            # perf's leaks would be slow; addr2line names those of a report that matters.
            added["LD_PRELOAD"] = self.build.preload
            added["ASAN_OPTIONS"] = f"log_path={self._reports}/asan:exitcode=0:symbolize=0"
            # Only C++ can mismatch, and troff, which perf starts for --help, does.
            added["ASAN_OPTIONS"] += ":alloc_dealloc_mismatch=0"
            added["UBSAN_OPTIONS"] = "print_stacktrace=1"
        return os.environ | added

    def preloading(self, library: Argument, leaks: bool = True) -> dict[str, str]:
        """The `env` that puts `library` before all others, even the sanitizer's."""
        asan = f":verify_asan_link_order=0:detect_leaks={leaks:d}"
        return {
            "LD_PRELOAD": f"{os.fspath(library)} {self.build.preload or ''}",
            "ASAN_OPTIONS": self.environment.get("ASAN_OPTIONS", "") + asan,
        }

    def start(self, *command: Argument, env: dict | None = None, **options) -> subprocess.Popen:
        """Starts any command that leads to the product. Hand the process to finish()."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.environment | (env or {}), **pipes | options)

    def finish(self, process: subprocess.Popen, feed: bytes | None = None) -> Result:
        try:
            stdout, stderr = process.communicate(feed, timeout=TIMEOUT)
        finally:
            process.kill()
        result = Result(process.returncode, stdout, (stderr or b"").decode(errors="replace"))
        assert not re.search("runtime error:|Sanitizer", result.stderr), result.stderr
        for report in self._reports.iterdir():
            self._judge(report.read_text(errors="replace"))
            report.unlink()
        return result

    def _judge(self, report: str) -> None:
        """A leak is ours if the innermost frame outside the system's libraries is."""
        assert "ERROR: AddressSanitizer" not in report, report
        for leak in report.split("\n\n"):
            modules = re.findall(r"^ +#\d+ .*\((/.*)\+0x\w+\)", leak, re.MULTILINE)
            programs = [path for path in map(Path, modules) if not path.name.startswith("lib")]
            assert not (programs and programs[0].is_relative_to(self.build.folder)), leak

    def command(self, *command: Argument, feed: bytes | None = None, **options) -> Result:
        if feed is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start(*command, **options), feed)

    def run(self, *arguments: Argument, **options) -> Result:
        return self.command(self.build.driver, *arguments, **options)

    def dlfilter(self, *arguments: Argument, perf: tuple[Argument, ...] = ()) -> list[Argument]:
        """The command that loads the plugin without the driver. `perf` are perf's own options."""
        dlargs = [word for argument in arguments for word in ("--dlarg", argument)]
        return ["perf", "script", *perf, "--dlfilter", self.build.plugin, *dlargs]

    def succeeds(self, *arguments: Argument, **options) -> Result:
        result = self.run(*arguments, **options)
        assert result.status == 0, result.stderr
        return result

    def text(self, binary: Argument, *arguments: Argument, **options) -> str:
        """The text profile of `binary`."""
        self.OUTPUT.unlink(missing_ok=True)
        self.succeeds("--binary", binary, *self.TEXT, *arguments, **options)
        return self.OUTPUT.read_text(errors="surrogateescape")

    def command_fails(self, *command: Argument, status: int | None = FAILURE, **options) -> str:
        """The error messages of a run that must leave OUTPUT whole and nothing beside it.

        A status of None stands for any but 0: without the driver, perf chooses it.
        """
        self.OUTPUT.write_text("an earlier profile\n")
        before = set(Path().iterdir())
        result = self.command(*command, **options)
        assert result.status == status or (status is None and result.status > 0), result.stderr
        assert result.errors, result.stderr
        assert self.OUTPUT.read_text() == "an earlier profile\n"
        assert set(Path().iterdir()) == before
        return result.errors

    def fails(self, binary: Argument, *arguments: Argument, **options) -> str:
        """The counterpart of text()."""
        command = (self.build.driver, "--binary", binary, *self.TEXT, *arguments)
        return self.command_fails(*command, **options)

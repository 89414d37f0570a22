# SPDX-License-Identifier: GPL-2.0-only
"""LLVM's own tools, as the judges of our profiles."""

import re
from dataclasses import dataclass
from pathlib import Path

from support import cache
from support.commands import CHECKOUT, Argument, run


def llvm_profgen(binary: Argument, *options: Argument, version: int = 22) -> str:
    """The peer's text output. `options` name its input."""
    output = Path("peer.out")
    run(f"llvm-profgen-{version}", "--binary", binary, "--format=text", "-o", output, *options)
    return output.read_text(errors="surrogateescape")


def perf_script(recording: Argument = "perf.data") -> str:
    """The peer's option for the branch stacks of a recording, without any call chains."""
    fields = ["--show-mmap-events", "--hide-call-graph", "-F", "ip,brstack"]
    Path("peer.script").write_text(run("perf", "script", "-i", recording, *fields).stdout)
    return "--perfscript=peer.script"


def both_stacks(recording: Argument = "perf.data", with_start: bool = False) -> str:
    """The peer's option for the branch stacks and call chains of a recording.

    Only `with_start` does it get a sample at `_start`, which it may count and we drop.
    """
    script = Path(f"{recording}.script")
    command = ["cc", "-O2", "-shared", "-fPIC", str(CHECKOUT / "tests/tools/both_stacks.c")]
    plugin = cache.shared(command, lambda folder: run(*command, cwd=folder)) / "a.out"
    fields = ["--show-mmap-events", "--dlfilter", plugin, "-F", "ip,brstack"]
    fields += ["--dlarg=all"] * with_start
    script.write_text(run("perf", "script", "-i", recording, *fields).stdout)
    return f"--perfscript={script}"


def expected(binary: Argument, *options: Argument, recording: Argument = "perf.data") -> str:
    """What llvm-profgen 22 makes of a recording. Never empty, so that equality means something."""
    text = llvm_profgen(binary, perf_script(recording), *options)
    assert text
    return text


def extbinary(binary: Argument, *options: Argument, script: str = "") -> Path:
    output = Path("peer.prof")
    run("llvm-profgen-22", "--binary", binary, script or perf_script(), "-o", output, *options)
    return output


def as_text(profile: Argument) -> str:
    return run("llvm-profdata-22", "merge", "--sample", "--text", profile, "-o", "-").stdout


def show(profile: Argument, *options: str) -> str:
    return run("llvm-profdata-22", "show", "--sample", *options, profile).stdout


def sections(profile: Argument) -> str:
    """The names, sizes and flags of the sections of an extbinary profile."""
    return re.sub(r"Offset: \d+", "", show(profile, "--show-sec-info-only"))


def summary(profile: Argument) -> str:
    text = show(profile, "--detailed-summary")
    return text[text.index("Total functions") :]


@dataclass
class Applied:
    entries: dict[str, int]  # each function's entry count
    stale_functions: int  # whose checksum differs from the profile's


def apply(compiler: str, source: Argument, profile: Argument) -> Applied:
    """What clang makes of a profile."""
    flags = [f"-fprofile-sample-use={profile}", "-mllvm", "-report-profile-staleness"]
    done = run(*compiler.split(), *flags, "-Werror", "-S", "-emit-llvm", source, "-o", "-")
    counts = dict(
        re.findall(r'^(!\d+) = !{!"function_entry_count", i64 (-?\d+)', done.stdout, re.M)
    )
    functions = re.findall(r"^define .*?@(\w+)\(.* !prof (!\d+)", done.stdout, re.M)
    stale = re.search(r"\((\d+)/\d+\) of functions' profile are invalid", done.stderr)
    assert bool(stale) == ("pseudo-probe" in compiler), done.stderr
    return Applied(
        {name: int(counts[node]) for name, node in functions}, int(stale[1]) if stale else 0
    )

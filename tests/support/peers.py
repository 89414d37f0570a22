# SPDX-License-Identifier: GPL-2.0-only
"""LLVM's own tools, as the judges of our profiles."""

from pathlib import Path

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


def both_stacks(recording: Argument = "perf.data") -> str:
    """The peer's option for the branch stacks and call chains of a recording."""
    run("cc", "-O2", "-shared", "-fPIC", CHECKOUT / "tests/tools/both_stacks.c", "-o", "both.so")
    fields = ["--show-mmap-events", "--dlfilter", "./both.so", "-F", "ip,brstack"]
    Path("peer.script").write_text(run("perf", "script", "-i", recording, *fields).stdout)
    return "--perfscript=peer.script"


def expected(binary: Argument, *options: Argument, recording: Argument = "perf.data") -> str:
    """What llvm-profgen 22 makes of a recording. Never empty, so that equality means something."""
    text = llvm_profgen(binary, perf_script(recording), *options)
    assert text
    return text


def extbinary(binary: Argument, *options: Argument) -> Path:
    output = Path("peer.prof")
    run("llvm-profgen-22", "--binary", binary, perf_script(), "-o", output, *options)
    return output


def as_text(profile: Argument) -> str:
    return run("llvm-profdata-22", "merge", "--sample", "--text", profile, "-o", "-").stdout


def show(profile: Argument, *options: str) -> str:
    return run("llvm-profdata-22", "show", "--sample", *options, profile).stdout

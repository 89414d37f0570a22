# SPDX-License-Identifier: GPL-2.0-only
"""Saves counts and merges them."""

from support.recording import Recording

VIEWS = [
    "report",
    "folded",
    "stacks",
    "flamegraph",
    "callgrind",
    "cachegrind",
    "pprof",
    "annotate",
    "counts",
]
COMPILERS = ["text", "extbinary", "gcc", "bolt"]


def save(profgen, name: str, *options) -> str:
    profgen.succeeds(*options, "-o", f"{name}.counts")
    return f"{name}.counts"


def output(profgen, *arguments) -> bytes:
    return profgen.succeeds(*arguments, "-o", "-").stdout


def summed(profgen, *inputs, **options) -> bytes:
    return profgen.succeeds("merge", "--format=counts", "-o", "-", *inputs, **options).stdout


def refused(profgen, *arguments, **options) -> str:
    command = (profgen.build.driver, "merge", "--format=folded", "-o", profgen.OUTPUT)
    return profgen.command_fails(*command, *arguments, **options)


def visitor(profgen, name: str, binary, function: str, times: int = 1, **details) -> str:
    """The counts of a host that ran `function`."""
    recording = Recording(**details)
    recording.start(binary).visit(function, times)
    return save(profgen, name, "-i", recording.write(f"{name}.data"))

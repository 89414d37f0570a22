# SPDX-License-Identifier: GPL-2.0-only
"""Runs the tools around the product. One that is missing or fails is a test failure."""

import os
import shlex
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TIMEOUT = 120
BUILD_TIMEOUT = 1800

# A command that is sure to get samples.
BUSY_SHELL = ("sh", "-c", 'i=0; while [ $((i += 1)) -lt 20000 ]; do :; done; "$@"', "sh")

Argument = str | os.PathLike


def run(*command: Argument, timeout: int = TIMEOUT, **options) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        check=False,
        **options,
    )
    assert done.returncode == 0, f"{shlex.join(map(str, command))}\n{done.stderr}"
    return done

# SPDX-License-Identifier: GPL-2.0-only
"""Wrappers of the real perf, which stand in for other processors."""

from pathlib import Path

import pytest


def mock_perf(on_record: str) -> dict[str, str]:
    """The environment for a perf that runs this shell code before it records."""
    path = Path("mock-perf").resolve()
    script = f'unset SYSFS_PATH\nif [ "$1" = record ]; then\n{on_record}\nfi\nexec perf "$@"\n'
    path.write_text(f"#!/bin/sh\n{script}")
    path.chmod(0o755)
    # Where sysfs shows that the processor has no PMU, perf is not asked.
    return {"PERF": str(path), "SYSFS_PATH": "/nonexistent"}


def machine(*events: str) -> dict[str, str]:
    """Takes the command lines whose events all fit one of these shell patterns.

    It records a timer in their place, and leaves its words in the file `command`.
    """
    return mock_perf(f"""
        echo "$*" >command
        while [ "$1" != -- ] && [ "$1" != --control ]; do
            [ "$1" != -e ] || case $2 in dummy:u | {" | ".join(events)}) ;; *) exit 129 ;; esac
            shift
        done
        [ "$1" = --control ] || exit 0
        exec perf record -o - -e dummy:u -e cpu-clock:u -k 1 --no-bpf-event "$@"
    """)


@pytest.fixture(autouse=True)
def no_branch_recorder(home, monkeypatch):
    """A file that imports this gets run-ahead, even on a processor that records branches."""
    refusal = 'case " $* " in *" -j "* | *arm_spe*) exit 129 ;; esac'
    monkeypatch.setenv("PERF", mock_perf(refusal)["PERF"])

# SPDX-License-Identifier: GPL-2.0-only
"""Runs our Makefile, and uses what it installs."""

import os
from pathlib import Path

import pytest

from support.commands import BUILD_TIMEOUT, CHECKOUT, Argument, run
from support.product import Product
from support.profiles import heads

# The make that runs the tests passes its own settings down in these.
INHERITED = ("MAKEFLAGS", "MAKELEVEL", "O", "PREFIX", "DESTDIR", "CFLAGS", "LDFLAGS", "WERROR")


def make_command(*arguments: Argument, source: Path = CHECKOUT) -> list[Argument]:
    unset = (f"--unset={name}" for name in INHERITED)
    return ["env", *unset, "make", "--no-print-directory", "-C", source, *arguments]


def run_make(*arguments: Argument, source: Path = CHECKOUT, **options) -> str:
    command = make_command(f"-j{os.cpu_count()}", *arguments, source=source)
    return run(*command, timeout=BUILD_TIMEOUT, **options).stdout


def files(root: Path) -> set[str]:
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


class Installed:
    """Commands see the files below `prefix`, and nothing of the build."""

    def __init__(self, profgen: Product, prefix: Path):
        self.prefix = prefix
        self._profgen = profgen

    def output(self, *command: Argument, feed: bytes | None = None) -> str:
        env = {
            "PERF_PROFGEN_DRIVER": "",
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "MANPATH": f"{self.prefix}/share/man",
        }
        result = self._profgen.command(*command, env=env, feed=feed, start_new_session=True)
        assert result.status == 0, result.stderr
        return result.stdout.decode()

    def converts_visits(self, *command: Argument) -> None:
        profile = self.output(*command, "--format=text")
        assert heads(profile) == {"alpha": 3, "beta": 2}


@pytest.fixture
def as_built(build) -> list[str]:
    """Makes make take the build under test as it is."""
    return [f"O={os.path.relpath(build.folder, CHECKOUT)}", "--assume-old=all"]


@pytest.fixture
def installed(profgen, as_built, tmp_path) -> Installed:
    prefix = tmp_path / "my prefix"
    run_make(*as_built, "install", f"prefix={prefix}")
    return Installed(profgen, prefix)

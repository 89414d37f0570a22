# SPDX-License-Identifier: GPL-2.0-only
"""scripts/bootstrap and the demo, on a distribution with other versions of clang."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run

BOOTSTRAP = CHECKOUT / "scripts/bootstrap"


def script(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def installed_by_the_demo(tmp_path: Path, offered: list[str]) -> list[str]:
    """The real apt simulates, with nothing installed and a folder for its only source."""
    needed = run(BOOTSTRAP, "--list", "build").stdout.split()
    names = [name for name in needed if "linux-" not in name] + offered
    fields = "Version: 1\nArchitecture: all\nFilename: none.deb\nSize: 1\n\n"
    Path("Packages").write_text("".join(f"Package: {name}\n{fields}" for name in names))
    for folder in ("etc/apt", "var/lib/apt/lists/partial", "var/cache/apt"):
        Path(folder).mkdir(parents=True)
    Path("status").touch()
    Path("etc/apt/sources.list").write_text(f"deb [trusted=yes] file:{tmp_path} ./\n")
    Path("apt.conf").write_text(
        f'Dir "{tmp_path}"; Dir::State::status "{tmp_path}/status"; APT::Get::Simulate "1";'
    )
    script(Path("bin/sudo"), 'exec "$@"')
    settings = {
        "APT_CONFIG": f"{tmp_path}/apt.conf",
        "DPKG_ADMINDIR": str(tmp_path),
        "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
    }
    done = run(BOOTSTRAP, "--install", "demo", env=os.environ | settings)
    return sorted(re.findall(r"^Inst ((?:clang|linux)\S*)", done.stderr, re.MULTILINE))


@pytest.mark.parametrize("clangs", [["clang"], ["clang-22", "clang"]])
def test_the_demo_installs_a_clang_that_the_distribution_has(tmp_path, clangs):
    assert installed_by_the_demo(tmp_path, [*clangs, "linux-perf"]) == [clangs[0], "linux-perf"]


@pytest.mark.parametrize(
    ("kernel", "perf"),
    [("6.8.0-31-aws", "linux-tools-6.8.0-31-aws"), ("6.6.36-WSL2_x", "linux-tools-generic")],
)
def test_ubuntu_gets_the_perf_of_its_kernel(tmp_path, kernel, perf):
    script(Path("bin/uname"), f"echo {kernel}")
    offered = ["clang", "linux-tools-generic", "linux-tools-6.8.0-31-aws"]
    assert installed_by_the_demo(tmp_path, offered) == ["clang", perf]


@pytest.mark.quick
def test_the_demo_compiles_with_the_newest_clang(profgen, tmp_path):
    shutil.copytree(CHECKOUT / "scripts", "scripts")
    script(Path("build/profgen.so"), "")
    for name in ("clang", "clang-9", "clang-100", "clang-format-200"):
        script(Path("bin", name), f"echo {name} was asked; exit 1")
    result = profgen.command("scripts/demo", env={"PATH": f"{tmp_path}/bin:/usr/bin", "CLANG": ""})
    assert result.stdout.endswith(b"clang-100 was asked\n")

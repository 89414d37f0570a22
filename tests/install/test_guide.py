# SPDX-License-Identifier: GPL-2.0-only
"""docs/guide.md, and the build recipes that are installed for it."""

import os
import shutil
from pathlib import Path

import pytest

import guide
from support.commands import run
from support.installs import Installed

REQUEST = ("sh", "-c", 'echo 20000 | "$@"', "sh")


@pytest.fixture
def shell(installed: Installed):
    def run_commands(commands: str, folder: str = "my project") -> str:
        script = f'cd "$0"\nPATH=$1\n{commands}'
        return installed.output("sh", "-ec", script, folder, guide.search_path(installed.prefix))

    return run_commands


def taken_branches(server: Path) -> int:
    simrecord = (guide.CHECKOUT / "tests/tools/simrecord", "-o", "taken", "--taken=101", "--no-lbr")
    run(*REQUEST, *simrecord, server)
    return len(run("perf", "script", "-i", "taken", "-F", "ip").stdout.splitlines())


def test_the_guide_word_for_word(shell):
    builds = guide.follow(Path("my project").absolute(), shell)

    assert len({run(*REQUEST, server).stdout for server in builds.values()}) == 1
    assert taken_branches(builds["optimised"]) < 0.7 * taken_branches(builds["first"])

    # Another checkout names its static functions alike.
    shutil.copytree("my project", "elsewhere", ignore=shutil.ignore_patterns("build"))
    said = shell(guide.blocks("sh")[0] + guide.blocks("sh")[3], "elsewhere")
    assert "100.0% of the weight" in said


def write_profile(profgen, server: str, name: str, period: int) -> None:
    Path("requests").write_text("20000\n")
    simrecord = (guide.CHECKOUT / "tests/tools/simrecord", "-o", "perf.data", f"--taken={period}")
    run("sh", "-c", '"$@" <requests', "-", *simrecord, f"my project/{server}")
    profgen.succeeds("-o", f"my project/{name}")
    os.utime(f"my project/{name}", (1e9, 1e9))


@pytest.mark.parametrize("recipe", ["cmake", "cmake with gcc", "make"])
def test_a_recipe_builds_again_only_when_the_profile_changes(profgen, installed, shell, recipe):
    project, profile = Path("my project"), "server.gcov" if "gcc" in recipe else "server.prof"
    guide.make_project(project)
    if recipe == "make":
        path = str(installed.prefix / "share").replace(" ", r"\ ")
        (project / "Makefile").write_text(guide.blocks("make")[0].replace("/usr/share", path))
        server, build = "server", "make"
    else:
        lists = project / "CMakeLists.txt"
        if "gcc" in recipe:
            lists.write_text(lists.read_text().replace("server.prof PROBES THINLTO", profile))
        shell(f"cmake -B build -DCMAKE_C_COMPILER={'gcc' if 'gcc' in recipe else 'clang'}")
        server, build = "build/server", "cmake --build build --verbose"

    assert profile not in "".join(line for line in shell(build).splitlines() if " -c " in line)
    for period in (101, 53):
        write_profile(profgen, server, profile, period)
        if recipe != "make":
            os.utime(project / profile)
        compiles = [line for line in shell(build).splitlines() if " -c " in line]
        assert len(compiles) == 2 and all(profile in line for line in compiles)
        assert " -c " not in shell(build)

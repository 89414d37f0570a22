# SPDX-License-Identifier: GPL-2.0-only
"""docs/guide.md, and the build recipes that are installed for it."""

import os
import re
import shutil
from pathlib import Path

import pytest

import guide
from support.commands import run
from support.installs import Installed

REQUEST = ("sh", "-c", 'echo 20000 | "$@"', "sh")


@pytest.fixture
def shell(installed: Installed):
    def run_commands(commands: str, folder: str | Path = "my project") -> str:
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
        shell(f"CC='{'gcc' if 'gcc' in recipe else 'env clang'}' cmake -B build")
        server, build = "build/server", "cmake --build build --verbose"

    assert profile not in "".join(line for line in shell(build).splitlines() if " -c " in line)
    for period in (101, 53):
        write_profile(profgen, server, profile, period)
        if recipe != "make":
            os.utime(project / profile)
        compiles = [line for line in shell(build).splitlines() if " -c " in line]
        assert len(compiles) == 2 and all(profile in line for line in compiles)
        assert " -c " not in shell(build)


def test_a_makefile_that_names_only_its_cxx(installed, shell):
    Path("my project").mkdir()
    Path("my project/app.cc").write_text("int main() {}\n")
    recipe = str(installed.prefix / "share/perf-profgen/profgen.mk").replace(" ", r"\ ")
    Path("my project/Makefile").write_text(
        f"CXX = clang++\nOBJECTS = app.o\napp.o:\ninclude {recipe}\n"
    )
    assert "-fpseudo-probe-for-profiling" in shell("make")


PROJECTS = {
    "autotools": {
        "configure.ac": "AC_INIT(server, 1)\nAM_INIT_AUTOMAKE(foreign)\nAC_PROG_CC\n"
        "AC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n",
        "Makefile.am": "bin_PROGRAMS = server\nserver_SOURCES = server.c server_rules.c\n",
    },
    "meson": {
        "meson.build": "project('server', 'c', default_options: 'werror=true')\n"
        "executable('server', 'server.c', 'server_rules.c')\n"
    },
}


def fit(said: str) -> float:
    return float(re.search(r"([\d.]+)% of the weight", said)[1])


@pytest.mark.parametrize(
    ("number", "system", "server"), [(0, "autotools", "./server"), (1, "meson", "build/server")]
)
def test_a_recipe_serves_a_second_checkout(shell, number, system, server):
    project = Path("first")
    guide.make_project(project)
    for name, text in (PROJECTS[system] | {"requests": "2000000\n"}).items():
        (project / name).write_text(text)
    if system == "autotools":
        shell("autoreconf -i", project)
    shutil.copytree(project, "second")
    compiler, build, record, rebuild = guide.blocks("bash")[number].splitlines()

    shell(f"{compiler}\n{build}", project)
    before = taken_branches(project / server.replace("build", "first"))
    shell(f"{compiler}\n{record}\n{rebuild}\ncp server.prof ../second", project)
    shell(f"{compiler}\n{rebuild}", "second")

    for checkout in ("first", "second"):
        said = shell(f"perf profgen check server.prof --binary={server} 2>&1", checkout)
        assert fit(said) == 100
        assert taken_branches(Path(checkout, server)) < 0.8 * before


def test_a_crates_profile_survives_a_new_version_in_another_checkout(installed, shell):
    for checkout, version in (("first", "0.1.0"), ("second", "2.0.0")):
        Path(checkout, "src").mkdir(parents=True)
        shutil.copy(guide.CHECKOUT / "tests/programs/steps.rs", f"{checkout}/src/main.rs")
        manifest = f'[package]\nname = "server"\nversion = "{version}"\nedition = "2021"\n'
        Path(checkout, "Cargo.toml").write_text(manifest)
    recipe = guide.blocks("bash")[2].replace("/usr/share", f"'{installed.prefix}'/share")
    # Debian's own, as a launcher of toolchains would look in the test's empty home folder.
    recipe = recipe.replace("export", "export PATH=/usr/bin:$PATH")
    # The sanitizer hangs Rust's tools.
    recipe = recipe.replace("cargo build", "env -u LD_PRELOAD cargo build")
    settings, _, _, rebuild = recipe.splitlines()

    shell(f"{recipe}cp server.prof ../second", "first")
    remarks = rebuild.replace(')"', ') -Cremark=sample-profile-impl"')
    check = "perf profgen check server.prof --binary=target/release/server"
    said = shell(f"{settings}\n{remarks} 2>&1\n{check}", "second")
    assert fit(said) >= 95 and re.search(r"Applied \d+ samples", said)
    assert (
        fit(shell(f"{settings}\nunset RUSTC_WORKSPACE_WRAPPER\n{rebuild}\n{check}", "second")) < 50
    )

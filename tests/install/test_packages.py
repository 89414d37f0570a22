# SPDX-License-Identifier: GPL-2.0-only
"""The tarball, builds from it, and the Debian and RPM packages. Most tests compile everything."""

import filecmp
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from support.commands import BUILD_TIMEOUT, CHECKOUT, run
from support.installs import Installed, files, run_make


def dist(folder: Path, **options) -> Path:
    run_make("dist", f"O={folder}", **options)
    (tarball,) = folder.glob("*.tar.gz")
    return tarball


def unpack(tarball: Path, folder: Path) -> Path:
    folder.mkdir()
    run("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    return folder


def members(tarball: Path) -> list[str]:
    with tarfile.open(tarball) as archive:
        return sorted(name.partition("/")[2] for name in archive.getnames())


def dates(tarball: Path) -> set[float]:
    with tarfile.open(tarball) as archive:
        return {member.mtime for member in archive}


def test_an_unpacked_tarball_makes_the_same_tarball(tmp_path):
    tarball = dist(tmp_path / "one")
    copy = unpack(tarball, tmp_path / "a copy")
    (copy / "Makefile").chmod(0o600)
    os.utime(copy / "COPYING", (1, 1))
    (copy / "notes").touch()
    run("git", "init", tmp_path)  # a repository around it is another project's
    assert filecmp.cmp(tarball, dist(tmp_path / "two", source=copy), shallow=False)


def test_a_checkout_gives_its_tracked_files_and_the_date_of_its_commit(tmp_path, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    copy = unpack(dist(tmp_path / "one"), tmp_path / "a copy")
    (copy / "a new file").touch()
    tracked = sorted(files(copy))
    run("git", "init", cwd=copy)
    run("git", "add", "--force", ".", cwd=copy)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "1700000000 +0000")
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-mAll", cwd=copy)
    (copy / "untracked").touch()

    tarball = dist(tmp_path / "two", source=copy)
    assert members(tarball) == tracked
    assert dates(tarball) == {1700000000}
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    assert dates(dist(tmp_path / "three", source=copy)) == {1800000000}


def test_builds_are_reproducible_and_outlive_their_source(profgen, tmp_path, visits):
    tarball = dist(tmp_path / "dist")
    inside, outside = (unpack(tarball, tmp_path / name) for name in ("one", "another one"))
    sources = files(outside)
    run_make("install", f"prefix={tmp_path}/first", source=inside)
    run_make("install", f"prefix={tmp_path}/second", f"O={tmp_path}/objects", source=outside)
    assert files(outside) == sources

    names = files(tmp_path / "first")
    assert filecmp.cmpfiles("first", "second", names, shallow=False)[1:] == ([], [])
    for folder in (inside, outside, "objects", "first"):
        shutil.rmtree(folder)
    Installed(profgen, tmp_path / "second").converts_visits("perf", "profgen")


def test_the_flags_of_a_packager_are_used(tmp_path):
    flags = ("CC=my-cc", "CPPFLAGS=-DMINE", "CFLAGS=-Omine", "LDFLAGS=-Lmine")
    plan = run_make("--dry-run", f"O={tmp_path}", *flags).splitlines()
    # The copy of run-ahead has no C library, and takes no flags.
    steps = [line for line in plan if line.startswith("my-cc ") and "/record/copy/" not in line]
    assert len(steps) > len(
        [path for path in CHECKOUT.glob("plugin/**/*.c") if path.parent.name != "copy"]
    )
    for step in steps:
        assert "-Omine" in step and "-fPIC" in step and "-Werror" not in step
        assert ("-DMINE" if " -c " in step else "-Lmine") in step


def test_clean_spares_other_files(tmp_path):
    (tmp_path / "notes").touch()
    run_make(f"O={tmp_path}", f"{tmp_path}/plugin/base/arena.o", f"{tmp_path}/perf-profgen.1")
    run_make(f"O={tmp_path}", "clean")
    assert files(tmp_path) == {"notes"}


def check_package(profgen, root: Path, core: str, version: str) -> None:
    installed = Installed(profgen, root / "usr")
    installed.converts_visits("perf", "profgen")
    assert installed.output("perf", "profgen", "--version") == f"perf-profgen {version}\n"
    script = ("perf", f"--exec-path={root}{core}", "script")
    assert "profgen.so" in installed.output(*script, "--list-dlfilters")
    installed.converts_visits(*script, "report", "profgen")


def test_the_debian_package(profgen, tmp_path, visits):
    run_make("deb", f"O={tmp_path}")
    (changes,) = tmp_path.glob("deb/*.changes")
    lintian = ("lintian", "--fail-on=error,warning", changes)
    done = subprocess.run(lintian, capture_output=True, timeout=BUILD_TIMEOUT, check=False)
    assert done.returncode == 0, done.stdout

    (package,) = tmp_path.glob("deb/perf-profgen_*.deb")
    run("dpkg-deb", "--extract", package, "root")
    core = run("/usr/bin/perf", "--exec-path").stdout.strip()
    check_package(profgen, tmp_path / "root", core, package.name.split("_")[1])


def test_the_rpm(profgen, tmp_path, visits):
    run_make("rpm", f"O={tmp_path}", "RPMFLAGS=--nodeps")
    (package,) = tmp_path.glob("rpm/RPMS/*/perf-profgen-[0-9]*.rpm")
    Path("root").mkdir()
    run("sh", "-c", 'rpm2archive - <"$0" | tar -xzf - -C root', package)
    version = package.name.split("-")[2]
    check_package(profgen, tmp_path / "root", "/usr/libexec/perf-core", version)

# SPDX-License-Identifier: GPL-2.0-only
"""`perf profgen flags`, with each compiler."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run

UNLOCKED = {"RUSTC_BOOTSTRAP": "1"}


def flags(profgen, *arguments, **env) -> list[str]:
    return shlex.split(profgen.succeeds("flags", *arguments, env=env).stdout.decode())


@pytest.mark.quick
@pytest.mark.parametrize(
    ("compiler", "profile"),
    [("clang-22", "it's.prof"), ("env clang-19", "a b.prof"), ("gcc", "a b.gcov")],
)
def test_the_flags_record_and_then_use_a_profile(profgen, compiler, profile):
    def build(*arguments) -> None:
        command = [
            *compiler.split(),
            "-O2",
            "-Werror",
            "-grecord-gcc-switches",
            *flags(profgen, *arguments, CC=compiler),
        ]
        run(*command, "-c", "spin.c")
        run(*command, "spin.o", "-o", "app")

    shutil.copy(CHECKOUT / "tests/programs/spin.c", ".")
    build()
    profgen.succeeds("record", "-o", profile, "./app", "first")
    assert "built without a profile" in profgen.succeeds("check", profile, "--binary=app").stderr
    build(profile)
    assert "without a profile" not in profgen.succeeds("check", profile, "--binary=app").stderr


HOT_AND_COLD = """
volatile unsigned sum;
__attribute__((noinline)) void add(unsigned i) { sum += i; }
int main(int argc, char **argv)
{
    for (unsigned i = 0; i < 100000000; i++) {%s
        if (argc > 5)
            add(7), sum = 1;
        add(i);
        if (argc > 6)
            add(9), sum = 2;
    }
}
"""
MATCH = ("-mllvm", "-salvage-stale-profile", "-mllvm", "-salvage-unused-profile")


def lines_with_counts(profgen, compiler: str, source: str, *options: str, more=()) -> set[int]:
    """Builds ./app."""
    Path("app.c").write_text(source)
    given = (*flags(profgen, *options, CC=compiler), *more, "-Rpass-analysis=sample-profile")
    said = run(compiler, "-O2", "-Werror", *given, "app.c", "-o", "app").stderr
    return set(map(int, re.findall(r"app.c:(\d+):\d+: remark: Applied [1-9]", said)))


@pytest.mark.parametrize("options", [(), ("--probes",)])
@pytest.mark.parametrize("compiler", ["clang-19", "clang-22"])
def test_a_fresh_profile_is_not_rematched(profgen, compiler, options):
    """Matching by lines would give the hot call's counts to the cold one before it."""
    lines_with_counts(profgen, compiler, HOT_AND_COLD % "", *options)
    profgen.succeeds("record", "-o", "app.prof", "./app")
    counted = lines_with_counts(profgen, compiler, HOT_AND_COLD % "", *options, "app.prof")
    assert counted & {8, 9, 11} == {9}


@pytest.mark.parametrize(("options", "more"), [((), MATCH), (("--probes",), ())])
@pytest.mark.parametrize("compiler", ["clang-19", "clang-22"])
def test_counts_follow_a_call_that_has_moved(profgen, compiler, options, more):
    source = re.sub(r"add\(\d\), ", "", HOT_AND_COLD)
    lines_with_counts(profgen, compiler, source % "", *options)
    profgen.succeeds("record", "-o", "app.prof", "./app")
    changed = source % "\n\n\n\n\n        if (sum == 7) sum = 0;"
    assert 14 in lines_with_counts(profgen, compiler, changed, *options, "app.prof", more=more)


@pytest.mark.parametrize("compiler", ["clang-22", "gcc", "/usr/bin/rustc"])
def test_frame_pointers_only_when_asked_for(profgen, compiler):
    plain = flags(profgen, f"--compiler={compiler}", **UNLOCKED)
    (added,) = set(flags(profgen, f"--compiler={compiler}", "--frame-pointers", **UNLOCKED)) - {
        *plain
    }
    assert "frame-pointer" in added


@pytest.mark.parametrize("compiler", ["clang-22", "/usr/bin/rustc"])
def test_a_path_that_the_shell_leaves_alone_is_not_quoted(profgen, compiler):
    profile = Path("job@2~café%.prof").resolve()
    profile.touch()
    line = profgen.succeeds(
        "flags", f"--compiler={compiler}", profile, env=UNLOCKED
    ).stdout.decode()
    assert line.endswith(f"profile-sample-use={profile}\n")


def test_two_checkouts_give_the_same_bytes(profgen, monkeypatch, tmp_path):
    for checkout in (tmp_path / "one", tmp_path / "two"):
        checkout.mkdir()
        monkeypatch.chdir(checkout)
        shutil.copy(CHECKOUT / "tests/programs/spin.c", ".")
        command = ("clang-22", f"-ffile-prefix-map={checkout}=.", *flags(profgen, CC="clang-22"))
        run(*command, "spin.c")
    assert Path("a.out").read_bytes() == Path("../one/a.out").read_bytes()


def test_a_newer_rustc_gets_its_spellings(profgen):
    Path("my rustc").write_text("""#!/bin/sh
        case $1 in
        --version) echo 'rustc 1.99.0-nightly' ;;
        -Chelp) echo '  -C profile-sample-use=val' ;;
        -Zhelp) echo '  -Z debuginfo-for-profiling=val' ;;
        esac
    """)
    Path("my rustc").chmod(0o755)
    Path("app.prof").touch()
    assert flags(profgen, "--compiler=./my rustc", "app.prof")[-2:] == [
        "-Zdebuginfo-for-profiling",
        f"-Cprofile-sample-use={Path('app.prof').resolve()}",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.prof", "leave it out"),
        ("a b", "one profile"),
        (".", "is a folder"),
        ("--compiler=absent", "cannot run absent"),
        ("--compiler=perf", "is not clang, GCC or rustc"),
        ("--compiler=gcc --probes", "need clang"),
        ("--compiler=/usr/bin/rustc", "export RUSTC_BOOTSTRAP=1"),
        ("--binary=app", "no meaning for perf profgen flags"),
    ],
)
def test_a_mistake_prints_no_flags(profgen, arguments, cause):
    result = profgen.run("flags", *arguments.split())
    assert result.status and not result.stdout and cause in result.stderr

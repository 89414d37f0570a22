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


MOVING = """
volatile unsigned sum;
__attribute__((noinline)) void add(unsigned i) { sum += i; }
int main(void)
{
    for (unsigned i = 0; i < 100000000; i++) {%s
        add(i);
    }
}
"""


@pytest.mark.parametrize("options", [(), ("--thinlto",), ("--probes",)])
@pytest.mark.parametrize("compiler", ["clang-19", "clang-22"])
def test_counts_follow_a_line_that_has_moved(profgen, compiler, options):
    def build(*arguments) -> str:
        given = flags(profgen, *options, *arguments, CC=compiler)
        remarks = ("-Rpass-analysis=sample-profile", f"-B/usr/lib/llvm-{compiler[-2:]}/bin")
        return run(compiler, "-O2", "-Werror", *given, *remarks, "app.c", "-o", "app").stderr

    Path("app.c").write_text(MOVING % "")
    build()
    profgen.succeeds("record", "-o", "app.prof", "./app")
    Path("app.c").write_text(MOVING % "\n\n\n        if (sum == 7) sum = 0;")

    assert re.search(r"app.c:10:\d+: remark: Applied [1-9]", build("app.prof"))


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

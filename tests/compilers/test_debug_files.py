# SPDX-License-Identifier: GPL-2.0-only
"""Debug info that is kept apart from the code, or cannot be read."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import peers
from support.binary import Binary
from support.commands import run
from support.programs import CLANG, GCC, GXX, MIX, SHAPES, SOURCES
from support.walks import wander


def ship(original: Binary) -> str:
    """Copies a build to ./app, records it there, and returns its right profile."""
    shutil.copy(original, "app")
    wander(Binary(Path("app").absolute())).write()
    return peers.expected("app")


def strip(debug_file: Path | str, *options: str) -> None:
    Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections=zlib", "app", debug_file)
    run("objcopy", "--strip-all", *options, "app")


@pytest.fixture
def expected(mix):
    return ship(mix)


@pytest.mark.quick
def test_debug_binary(profgen, expected):
    strip("elsewhere/symbols")
    assert "--debug-binary" in profgen.fails("app")
    assert profgen.text("app", "--debug-binary=elsewhere/symbols") == expected


@pytest.mark.parametrize("output", ["out.svg", "out.counts"])
def test_debug_binary_must_say_whose_it_is_among_many(profgen, expected, output):
    strip("symbols")
    words = ("--debug-binary=symbols", "-o", output)
    assert "needs --binary" in profgen.run(*words).errors
    profgen.succeeds(*words, "--binary=app")


def test_debug_binary_equals_the_peer_where_symbols_remain(profgen, mix, expected):
    run("objcopy", "--strip-debug", "app")
    option = f"--debug-binary={mix}"
    assert profgen.text("app", option) == peers.expected("app", option) == expected


@pytest.mark.parametrize("debug_file", ["app.debug", ".debug/app.debug"])
def test_debug_link(profgen, expected, debug_file):
    strip(debug_file, f"--add-gnu-debuglink={debug_file}")
    assert profgen.text("app") == expected


def test_debug_link_beside_the_target_of_a_symlink(profgen, expected):
    strip("app.debug", "--add-gnu-debuglink=app.debug")
    Path("bin").mkdir()
    Path("bin/link").symlink_to("../app")
    assert profgen.text("bin/link") == expected


@pytest.mark.quick
def test_build_id_under_a_debug_dir(profgen, mix, expected):
    strip(f"store/.build-id/{mix.build_id[:2]}/{mix.build_id[2:]}.debug")
    Path("empty").mkdir()
    assert profgen.text("app", "--debug-dir=store", "--debug-dir=empty") == expected


def test_debug_link_under_a_debug_dir(profgen, expected):
    debug_file = f"store{Path.cwd()}/app.debug"
    strip(debug_file, f"--add-gnu-debuglink={debug_file}")
    assert profgen.text("app", "--debug-dir=store") == expected


@pytest.mark.parametrize("way", ["file", "counts", "several", "dlfilter", "merge", "raw", "record"])
def test_a_debug_dir_that_cannot_be_searched_is_named_once(profgen, make, expected, way):
    Path("sound").mkdir()
    Path("plain").touch()
    folders = [f"--debug-dir={name}" for name in ("gone", "sound", "plain", "gone")]
    driver, output = profgen.build.driver, [*folders, "--binary=app", "-o", "out"]
    profgen.succeeds("-o", "saved.counts", "--next", "--skip-symbolization", "-o", "raw")
    spin = make(f"{CLANG} spin.c", "spin")
    commands = {
        "file": [driver, *output],
        "counts": [driver, *folders, "-o", "out.counts"],
        "several": [driver, *output, "--next", "-o", "out.svg"],
        "dlfilter": profgen.dlfilter(*output, perf=("-i", "perf.data")),
        "merge": [driver, "merge", "saved.counts", *output],
        "raw": [driver, "--unsymbolized-profile=raw", *output],
        "record": [driver, "record", *folders, "-o", "out", "--", spin, "first"],
    }
    result = profgen.command(*commands[way])
    assert result.status == 0, result.stderr
    assert re.findall(r"--debug-dir=(\w+) is ignored(.*?)(?:;|$)", result.stderr, re.MULTILINE) == [
        ("gone", ": No such file or directory"),
        ("plain", ", as it is not a folder"),
    ]


def test_the_build_id_cache_of_perf(profgen, expected):
    run("perf", "buildid-cache", "--add", "app")
    run("strip", "-o", "stripped", "app")
    Path("stripped").replace("app")
    assert profgen.text("app") == expected


def test_the_debug_file_of_another_build_is_refused(profgen, mix, leaves, expected):
    strip("app.debug", "--add-gnu-debuglink=app.debug")
    run("objcopy", "--only-keep-debug", leaves, "app.debug")
    assert "debug info" in profgen.fails("app")

    error = profgen.fails("app", "--debug-binary=app.debug")
    assert mix.build_id in error
    assert leaves.build_id in error


def test_without_a_build_id_the_checksum_of_a_debug_link_decides(profgen, make, leaves):
    expected = ship(make(f"{CLANG} -Wl,--build-id=none {MIX}"))
    strip("app.debug", "--add-gnu-debuglink=app.debug")
    assert profgen.text("app") == expected

    run("objcopy", "--only-keep-debug", "-R", ".note.gnu.build-id", leaves, "app.debug")
    assert "debug info" in profgen.fails("app")


def compress(how: str, *files: Path | str) -> None:
    for file in files:
        run("objcopy", f"--compress-debug-sections={how}", file)
        sections = run("readelf", "-SW", file).stdout
        assert re.search(r"\.zdebug_|\.debug_.* \w*C\w* ", sections), sections


@pytest.mark.parametrize("how", ["zlib", "zlib-gnu"])
@pytest.mark.parametrize("compiler", [CLANG, GCC, f"{GCC} -gdwarf-4"])
def test_compressed_sections(profgen, make, compiler, how):
    expected = ship(make(f"{compiler} {MIX}"))
    compress(how, "app")
    assert profgen.text("app") == expected


@pytest.mark.parametrize("target", ["i386", "powerpc", "aarch64_be"])
def test_compressed_sections_of_another_word_size_or_byte_order(profgen, target):
    Path("app.c").write_text("volatile int sink;\nvoid _start(void) {\nfor (;;)\nsink++;\n}\n")
    link = (f"--target={target}-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld")
    run(*CLANG.split(), *link, "app.c", "-o", "plain")
    run("llvm-objcopy-22", "--compress-debug-sections=zlib", "plain", "packed")
    assert re.search(r"\.debug_info .* C ", run("readelf", "-SW", "packed").stdout)
    start = re.search(r"(\w+) T _start", run("nm", "plain").stdout)[1]
    Path("raw").write_text(f"1\n{start}-{start}:7\n0\n")
    options = ("--unsymbolized-profile=raw", "--use-offset=0", "--leading-ip-only")
    assert profgen.text("packed", *options) == profgen.text("plain", *options)


def test_a_damaged_compressed_section_is_an_error(profgen, expected):
    compress("zlib", "app")
    sections = run("readelf", "-SW", "app").stdout
    start = int(re.search(r"\.debug_line +PROGBITS +\w+ (\w+) .* C ", sections)[1], 16)
    content = bytearray(Path("app").read_bytes())
    content[start + 100] ^= 0xFF
    Path("app").write_bytes(content)
    assert "cannot read .debug_line of app: it is corrupt" in profgen.fails("app")


@pytest.mark.parametrize("command", [f"{GCC} {MIX}", f"{GXX} {SHAPES}"])
def test_dwz(profgen, make, command):
    expected = ship(make(command))
    shutil.copy("app", "sibling")
    run("dwz", "-m", "common.debug", "app", "sibling")
    assert profgen.text("app") == expected

    compress("zlib", "app", "common.debug")
    assert profgen.text("app") == expected

    Path("common.debug").unlink()
    assert "common.debug" in profgen.fails("app")


def test_a_binary_without_debug_info(profgen, make):
    binary = make(f"{CLANG} -g0 {MIX}")
    wander(binary).write()
    error = profgen.fails(binary)
    assert "debug info" in error
    assert " -g" in error


@pytest.fixture
def split():
    """./app with its .dwo files in this folder, and its right profile."""
    run(*CLANG.split(), "-gsplit-dwarf", "-c", *(SOURCES / name for name in MIX.split()))
    run("clang-22", "mix.o", "mix_table.o", "-o", "linked")
    return ship(Binary(Path("linked")))


def test_a_missing_dwo_file(profgen, split):
    Path("mix_table.dwo").unlink()
    assert "mix_table.dwo" in profgen.fails("app")


@pytest.mark.parametrize("how", ["zlib", "zlib-gnu"])
@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_compressed_dwo_files_that_moved_with_a_compressed_binary(profgen, dwarf, how):
    sources = [SOURCES / name for name in MIX.split()]
    run(*CLANG.split(), dwarf, "-gsplit-dwarf", "-fdebug-compilation-dir=/gone", "-c", *sources)
    run("clang-22", "mix.o", "mix_table.o", "-o", "linked")
    wander(Binary(Path(shutil.copy("linked", "app")).absolute())).write()
    plain = profgen.text("app")
    compress(how, "app", "mix.dwo")
    assert profgen.text("app") == plain


def libdw_version() -> tuple[int, ...]:
    return tuple(map(int, run("pkg-config", "--modversion", "libdw").stdout.split(".")))


def test_a_dwp_package(profgen, split):
    run("llvm-dwp-22", "-e", "app", "-o", "app.dwp")
    for piece in Path().glob("*.dwo"):
        piece.unlink()
    if libdw_version() >= (0, 191):
        assert profgen.text("app") == split
        compress("zlib", "app", "app.dwp")
        assert profgen.text("app") == split
    else:
        error = profgen.fails("app")
        assert ".dwp" in error
        assert "0.191" in error


def test_a_package_that_is_named(profgen, split):
    Path("elsewhere").mkdir()
    run("llvm-dwp-22", "-e", "app", "-o", "elsewhere/package")
    for piece in Path().glob("*.dwo"):
        piece.unlink()
    env = {"TMPDIR": "elsewhere"}
    if libdw_version() >= (0, 191):
        assert profgen.text("app", "--dwp=elsewhere/package", env=env) == split
    else:
        assert "0.191" in profgen.fails("app", "--dwp=elsewhere/package", env=env)
    assert [path.name for path in Path("elsewhere").iterdir()] == ["package"]
    assert "check --dwp" in profgen.fails("app", "--dwp=absent")


def test_a_package_in_a_container(profgen, split):
    Path("opt").mkdir()
    run("llvm-dwp-22", "-e", "app", "-o", "package")
    for piece in Path().glob("*.dwo"):
        piece.unlink()
    script = "mount -t tmpfs none opt; cp package opt; echo ready; exec cat"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
        assert container.stdout.readline() == b"ready\n"
        option = f"--dwp=/proc/{container.pid}/root{Path.cwd()}/opt/package"
        if libdw_version() >= (0, 191):
            assert profgen.text("app", option) == split
        else:
            assert "0.191" in profgen.fails("app", option)


def test_the_package_of_another_build_is_not_blamed_on_elfutils(profgen, split):
    run("llvm-dwp-22", "mix.dwo", "-o", "app.dwp")
    Path("mix_table.dwo").unlink()
    error = profgen.fails("app")
    assert "mix_table.dwo" in error
    assert str(Path("app.dwp").resolve()) in error
    assert ("0.191" in error) == (libdw_version() < (0, 191))


def test_zstd_sections(profgen, expected):
    run("objcopy", "--compress-debug-sections=zstd", "app")
    if libdw_version() >= (0, 189):
        assert profgen.text("app") == expected
    else:
        error = profgen.fails("app")
        assert "zstd" in error
        assert "0.189" in error


@pytest.mark.parametrize("section", [".debug_line", ".debug_info", ".debug_abbrev", ".debug_str"])
def test_a_cut_debug_section_is_an_error(profgen, expected, section):
    run("objcopy", f"--dump-section={section}=section", "app")
    content = Path("section").read_bytes()
    Path("section").write_bytes(content[: len(content) // 3].rstrip(b"\0"))
    run("objcopy", f"--update-section={section}=section", "app")
    assert "app" in profgen.fails("app")

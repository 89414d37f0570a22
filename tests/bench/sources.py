# SPDX-License-Identifier: GPL-2.0-only
"""Each program's files and options, so that one run of the compiler builds it.

A function here takes the folder to keep fetched sources in, and returns the compiler's arguments.
"""

import json
import re
from pathlib import Path

import fetch
from steps import PROGRAMS, building, is_stale, run

Arguments = list[str | Path]
# Several of its files define each of these.
XERCES_STATICS = [
    *("CleanupType", "ReaderMgrResetType", "ResetInProgressType", "ResetParseType"),
    *("sMsgLoader", "gMsgLoader", "gFromTable", "gToTable", "gToTableSz"),
    *("BASELENGTH", "BUF_LEN"),
]


def unpacked(tree: Path, package: str, *commands: str, release: str = fetch.SOURCE_RELEASE) -> Path:
    """The commands make the files that the project's own build would generate."""
    if is_stale(tree):
        with building(tree) as partial:
            fetch.unpack_source(package, partial, release)
            for command in commands:
                run("sh", "-c", command, cwd=partial)
    return tree


def files(folder: Path, pattern: str, *but: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if file.name not in but)


def duktape(_: Path) -> Arguments:
    tree = Path("/usr/share/duktape")
    return [f"-I{tree}", tree / "duktape.c", PROGRAMS / "duk_main.c"]


def lua(folder: Path) -> Arguments:
    tree = unpacked(folder / "lua", "lua5.4")
    # Lua would take both from the clock, and no two runs would go the same way.
    seeds = ["-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"]
    return ["-DLUA_USE_POSIX", *seeds, *files(tree, "src/*.c", "luac.c")]


def sqlite(folder: Path, release: str = fetch.SOURCE_RELEASE) -> Arguments:
    make = "make -f Makefile.linux-gcc TOP=. sqlite3.c"
    tree = unpacked(folder / f"sqlite-{release}", "sqlite3", make, release=release)
    return [
        *("-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_TEMP_STORE=3"),
        *(f"-fmacro-prefix-map={tree}/=", f"-I{tree}"),
        *(tree / "sqlite3.c", PROGRAMS / "sqlite_main.c"),
    ]


def cpython(folder: Path) -> Arguments:
    """The interpreter and its built-in modules: the files whose objects its own make leaves."""
    tree = unpacked(
        folder / "cpython",
        "python3.11",
        "./configure CC=clang-22 && make python OPT=-O0",
        "rm Programs/*.o Modules/getpath_noop.o",
        "mkdir -p lib Lib/lib-dynload && ln -s ../Lib lib/python3.11",
    )
    strings = {"PREFIX": tree, "EXEC_PREFIX": tree, "VERSION": "3.11", "PLATLIBDIR": "lib"}
    strings |= {"PLATFORM": "linux", "SOABI": "cpython-311", "VPATH": "", "ABIFLAGS": ""}
    return [
        *("-w", "-std=c11", "-fwrapv", "-DNDEBUG", "-DPy_BUILD_CORE", "-DPy_BUILD_CORE_BUILTIN"),
        # As Debian builds it. BOLT cannot move the interpreter's computed gotos in a PIE.
        *("-fno-pie", "-no-pie"),
        *(f'-D{name}="{value}"' for name, value in strings.items()),
        *(f"-I{tree / part}" for part in ("Include/internal", ".", "Include")),
        *(file.with_suffix(".c") for file in files(tree, "**/*.o")),
        PROGRAMS / "python_main.c",
    ]


def redis(folder: Path, release: str = fetch.SOURCE_RELEASE) -> Arguments:
    """The server, with the C library's allocator."""
    tree = unpacked(
        folder / f"redis-{release}",
        "redis",
        "cd src && sh mkreleasehdr.sh",
        "make -C deps CC=clang-22 $(cd deps && ls -d */ | tr -d / | grep -v -e jem -e hdr) 2>&1",
        release=release,
    )
    makefile = (tree / "src/Makefile").read_text()
    (objects,) = re.findall(r"^REDIS_SERVER_OBJ=(.*)", makefile, re.M)
    return [
        *("-w", "-DREDIS_STATIC=", '-DHDR_MALLOC_INCLUDE="hdr_redis_malloc.h"'),
        *("-Dmain=redis_main", f"-fmacro-prefix-map={tree}/="),
        *(f"-I{part}" for part in (*files(tree, "deps/*/"), tree / "deps/lua/src")),
        *(tree / "src" / Path(name).with_suffix(".c") for name in objects.split()),
        tree / "deps/hdr_histogram/hdr_histogram.c",
        PROGRAMS / "redis_main.c",
        *files(tree, "deps/**/*.a"),
        *("-Wl,--as-needed", "-lstdc++"),
    ]


def amalgamation(names: list[str], statics: list[str]) -> str:
    """One file that includes all, and so builds faster. Each gets its own names for the statics."""
    return "".join(
        "".join(f"#undef {static}\n#define {static} {static}{number}\n" for static in statics)
        + f'#include "{name}"\n'
        for number, name in enumerate(names)
    )


def xerces(folder: Path) -> Arguments:
    """The library of Xerces-C++, which parses and validates XML."""
    tree = unpacked(
        folder / "xerces",
        "xerces-c",
        "CC=clang-22 CXX=clang++-22 cmake -B b -Dnetwork=OFF -Dtranscoder=gnuiconv"
        " -Dmessage-loader=inmemory -DBUILD_SHARED_LIBS=OFF -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    )
    # CMake ran before the tree had its name.
    listed = (unit["file"] for unit in json.loads((tree / "b/compile_commands.json").read_text()))
    library = [name.partition("/src/xercesc/")[2] for name in listed if "/src/xercesc/" in name]
    # The names of its statics are also those of a class's members.
    apart = "validators/schema/TraverseSchema.cpp"
    library.remove(apart)
    whole = tree / "whole.cc"
    if is_stale(whole):
        with building(whole) as partial:
            names = ["stricmp.c", "strnicmp.c", *(f"xercesc/{name}" for name in sorted(library))]
            partial.write_text(amalgamation(names, XERCES_STATICS))
    return [
        *("-w", "-std=gnu++14", "-DNDEBUG", "-DHAVE_CONFIG_H", "-DXERCES_BUILDING_LIBRARY"),
        *(f"-I{tree / part}" for part in ("b", "src", "b/src")),
        whole,
        tree / "src/xercesc" / apart,
        PROGRAMS / "xerces_main.cc",
    ]

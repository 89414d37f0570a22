# SPDX-License-Identifier: GPL-2.0-only
"""Follows docs/guide.md word for word, on a small CMake project with a running server."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PROJECT = """cmake_minimum_required(VERSION 3.15)
project(server C)
add_executable(server server.c server_rules.c)
"""
LLVM = "/usr/lib/llvm-22/bin"


def blocks(language: str, page: str = "guide.md") -> list[str]:
    text = (CHECKOUT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def make_project(folder: Path) -> None:
    folder.mkdir()
    for source in (CHECKOUT / "tests/programs").glob("server*"):
        shutil.copy(source, folder)
    (folder / "CMakeLists.txt").write_text(PROJECT + blocks("cmake")[0])


def search_path(prefix: Path) -> str:
    """CMake finds a package by the programs' folder too."""
    return f"{prefix}/bin:{LLVM}:{os.environ['PATH']}"


@contextmanager
def serving(server: Path, pid_file: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Keeps it busy. It must still be running at the end."""
    with (
        subprocess.Popen(["yes", "100000"], stdout=subprocess.PIPE) as load,
        subprocess.Popen([server], stdin=load.stdout, stdout=subprocess.DEVNULL) as process,
    ):
        try:
            pid_file.write_text(f"{process.pid}\n")
            yield process
            if process.poll() is not None:
                raise ChildProcessError(f"{server} ended with status {process.returncode}")
        finally:
            process.kill()
            load.kill()


def follow(folder: Path, shell: Callable[[str], object]) -> dict[str, Path]:
    """`shell` runs commands in `folder`. Returns the server as each stage left it."""
    make_project(folder)
    server = folder / "build/server"
    builds: list[Path] = []
    for commands in blocks("sh"):
        needs_server = "server.pid" in commands
        with serving(server, folder / "server.pid") if needs_server else nullcontext():
            shell(commands)
        if "cmake --build" in commands:
            builds.append(Path(shutil.copy(server, folder / f"server.{len(builds)}")))
    return {"first": builds[0], "optimised": builds[1], "BOLT": folder / "build/server.bolt"}

# SPDX-License-Identifier: GPL-2.0-only
"""Programs and recordings that take time to make, shared between workers and between runs."""

import fcntl
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from support.commands import CHECKOUT

FOLDER = CHECKOUT / "build/cache/shared"
GO_CACHE = CHECKOUT / "build/tools/go-cache"


@cache
def _sources() -> bytes:
    digest = hashlib.sha256()
    for folder in ("tests/programs", "tests/tools"):
        for path in sorted((CHECKOUT / folder).rglob("*")):
            if path.is_file() and path.parent.name != "__pycache__":
                digest.update(path.name.encode() + path.read_bytes())
    return digest.digest()


def can_share(words: Sequence[str]) -> bool:
    """Whether a command names none of one test's own files."""
    text = " ".join(words).replace(str(CHECKOUT), "")
    is_local = any(Path(word).is_file() and not Path(word).is_absolute() for word in words)
    return tempfile.gettempdir() not in text and not is_local


def shared(words: Sequence[str], fill: Callable[[Path], object]) -> Path:
    """A folder that `fill` has filled, once for this command and the tests' present sources."""
    named = [Path(path) for word in words if (path := shutil.which(word, mode=0))]
    stamps = [(path, path.stat().st_mtime_ns) for path in named]
    folder = FOLDER / hashlib.sha256(_sources() + ascii((words, stamps)).encode()).hexdigest()[:16]
    FOLDER.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Debug info names the folder, so it cannot be filled elsewhere and renamed.
        if not (done := folder.with_suffix(".done")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder

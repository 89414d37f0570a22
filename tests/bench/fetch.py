# SPDX-License-Identifier: GPL-2.0-only
"""Fetches other people's programs from Debian, with no need of root."""

import getpass
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from steps import run

MIRROR = Path(__file__).resolve().parents[2] / "scripts/systems/mirror"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The same on every system, so that all measure the same code.
SOURCE_RELEASE = "bookworm"


def unpack_packages(packages: Sequence[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as downloads:
        run("apt-get", "download", *packages, cwd=Path(downloads))
        for package in Path(downloads).glob("*.deb"):
            run("dpkg", "-x", package, folder)


def unpack_source(package: str, folder: Path, release: str = SOURCE_RELEASE) -> None:
    """Upstream's tree. Few systems list any deb-src, so apt is given lists of its own."""
    mirror = subprocess.check_output([MIRROR], text=True).strip()
    with tempfile.TemporaryDirectory() as name:
        apt = Path(name)
        (apt / "lists/partial").mkdir(parents=True)
        line = f"deb-src [signed-by={KEYRING}] {mirror} {release} main\n"
        (apt / "sources").write_text(line)
        settings = [
            f"-oDir::Etc::SourceList={apt}/sources",
            "-oDir::Etc::SourceParts=/dev/null",
            f"-oDir::State::Lists={apt}/lists",
            f"-oDir::Cache={apt}",
            f"-oAPT::Sandbox::User={getpass.getuser()}",
        ]
        run("apt-get", "-qq", *settings, "update")
        run("apt-get", "-qq", *settings, "source", "--download-only", package, cwd=apt)
        (archive,) = apt.glob("*.orig.tar.?z")
        folder.mkdir()
        run("tar", "-xf", archive, "--strip-components=1", "--no-same-owner", "-C", folder)

# SPDX-License-Identifier: GPL-2.0-only
"""Our patch against the newest source of perf, which the backports system has."""

import re
from pathlib import Path

from support.commands import BUILD_TIMEOUT, CHECKOUT, run

PATCH = CHECKOUT / "packaging/perf/script-load-dlfilter.patch"


def test_the_patch_applies_without_fuzz():
    (tarball,) = Path("/usr/src").glob("linux-source-*.tar.xz")
    files = re.findall(r"^\+\+\+ b/(.*)", PATCH.read_text(), re.MULTILINE)
    members = ("--wildcards", *(f"*/{file}" for file in files))
    run("tar", "-xf", tarball, "--strip-components=1", *members, timeout=BUILD_TIMEOUT)
    run("patch", "-p1", "--fuzz=0", "--force", "--input", PATCH)

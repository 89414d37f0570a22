# SPDX-License-Identifier: GPL-2.0-only
"""What the user gives in the place of the recorded machine's own files."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.binary import Binary
from support.kernel import KERNEL, TEXT
from support.product import FAILURE
from support.recording import MISC_KERNEL, Recording, Thread
from support.views import folded

SYMBOLS = {"_text": 0, "_stext": 0, "tick": 0x1000, "tock": 0x2000, "_etext": 0x3000}
KALLSYMS = "".join(f"{TEXT + at:016x} T {name}\n" for name, at in SYMBOLS.items())
HIDDEN = "".join(f"{0:016x} T {name}\n" for name in SYMBOLS)


@pytest.fixture
def in_kernel() -> None:
    recording = Recording("cycles", lbr=False)
    recording.map_kernel(f"{KERNEL}_text", TEXT, 0x3000, TEXT)
    Thread(recording, 0, 0).sample(TEXT + 0x1010, mode=MISC_KERNEL)
    recording.write()


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [KALLSYMS, KALLSYMS.replace("\n", "\r\n"), "\ufeff" + KALLSYMS.replace("\n", " \n\n").strip()],
)
def test_a_copy_of_kallsyms_gives_names(profgen, in_kernel, text):
    Path("copy").write_bytes(text.encode())
    assert folded(profgen, "--kallsyms=copy", "--skid=none") == {"swapper;tick": 1}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (HIDDEN.encode(), "every address in copy is 0"),
        (KALLSYMS.encode("utf-16"), "copy lists no symbols"),
        (b"", "copy lists no symbols"),
    ],
)
def test_a_copy_that_names_nothing_is_refused(profgen, in_kernel, data, cause):
    Path("copy").write_bytes(data)
    result = profgen.run("--kallsyms=copy")
    assert result.status == FAILURE and cause in result.errors


@pytest.mark.parametrize("root", ["/proc/{}/root", "/proc/{}/root/", "link"])
def test_the_root_of_a_container(profgen, leaves, twin, root):
    """The container has `leaves` at the path where the host has `twin`."""
    program = Path(shutil.copy(leaves, "app")).absolute()
    recording = Recording("cycles", lbr=False)
    recording.start(Binary(program)).visit("alpha")
    recording.write(build_ids=False)
    shutil.copy(twin, program)
    script = f"mount --bind {leaves} app && echo && read -r line"
    as_root = ["--map-root-user"] if os.geteuid() else []
    command = ("unshare", "--mount", *as_root, "sh", "-c", script)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
        assert container.stdout.readline()
        Path("link").symlink_to(f"/proc/{container.pid}/root")
        assert folded(profgen, "--symfs", root.format(container.pid)) == {"app;alpha": 1}

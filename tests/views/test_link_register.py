# SPDX-License-Identifier: GPL-2.0-only
"""On AArch64, -g skips the caller of a function with no frame, and records the link register."""

import shutil
from pathlib import Path

import pytest

from support.binary import Binary
from support.cache import GO_CACHE
from support.call_chains import KERNEL_FRAME, KERNEL_IP, folded
from support.commands import run
from support.programs import SOURCES
from support.recording import CONTEXT_KERNEL, CONTEXT_USER, MISC_KERNEL, Recording

GCC = "aarch64-linux-gnu-gcc -O2 -g leaf_callers.c"
CLANG = "clang-22 -O2 --target=aarch64-linux-gnu -fuse-ld=lld leaf_callers.c"
BUILDS = [
    GCC,
    f"{CLANG} -mbranch-protection=standard",
    f"{CLANG} -fno-asynchronous-unwind-tables -fno-unwind-tables",
]
LINK_REGISTER, ABI_64, WORD = 1 << 30, 2, 4


class Scene:
    """A recording of `binary`, in which main has called left, right or busy."""

    def __init__(self, binary: Binary, prefix: str = "", registers: int = LINK_REGISTER):
        self.binary, self.prefix = binary, prefix
        self.recording = Recording("cycles", lbr=False, chain=True, registers=registers)
        self.thread = self.recording.start(binary)

    def at(self, function: str) -> int:
        return self.thread.program.address(self.prefix + function)

    def after_call(self, caller: str, callee: str) -> int:
        name = self.prefix + caller
        text = run("llvm-objdump-22", f"--disassemble-symbols={name}", self.binary).stdout
        call = next(line for line in text.splitlines() if line.endswith(f"{callee}>"))
        return self.thread.program.bias + int(call.split(":")[0], 16) + WORD

    def sample(self, ip: int, link: int, *callers: int, **details) -> None:
        self.thread.sample(ip, callers=callers, registers=[ABI_64, link], **details)

    def stacks(self, profgen) -> dict[str, int]:
        self.recording.write()
        stacks, warnings = folded(profgen)
        assert not warnings
        return {";".join(frames).replace("main.", ""): n for frames, n in stacks.items()}


def leaf_and_stale_samples(scene: Scene) -> dict[str, int]:
    for times, side in enumerate(("left", "right"), 1):
        link = scene.after_call(side, "leaf")
        scene.sample(scene.at("leaf") + WORD, link, scene.after_call("main", side), times=times)
        # Back in the caller, the register still holds the same address.
        scene.sample(link, link, scene.after_call("main", side))
    return {"main;left;leaf": 1, "main;right;leaf": 2, "main;left": 1, "main;right": 1}


@pytest.mark.parametrize("command", BUILDS)
def test_a_leaf_has_its_caller_and_a_stale_register_is_not_one(profgen, make, command):
    scene = Scene(make(command))
    expected = leaf_and_stale_samples(scene)
    assert scene.stacks(profgen) == expected


def test_go_with_and_without_call_frame_information(profgen):
    source = SOURCES / "leaf_callers.go"
    for flags in ("", "-w"):
        run(
            "env",
            "GOARCH=arm64",
            f"GOCACHE={GO_CACHE}",
            "go",
            "build",
            f"-ldflags={flags}",
            "-o",
            "app",
            source,
        )
        scene = Scene(Binary(Path("app").absolute()), "main.")
        expected = leaf_and_stale_samples(scene)
        assert scene.stacks(profgen) == expected


@pytest.mark.parametrize("command", BUILDS)
def test_the_caller_appears_once_at_each_instruction(profgen, make, command):
    """The chain has main only while the frame pointer is that of left."""
    scene = Scene(make(command))
    text = run("llvm-objdump-22", "--disassemble-symbols=left", scene.binary).stdout
    body = text.split("<left>:\n")[1].splitlines()
    body = body[: len(scene.binary.functions["left"]) // WORD]
    link = back = scene.after_call("main", "left")
    root, framed = scene.at("_start") + WORD, False
    for index, line in enumerate(body):
        scene.sample(scene.at("left") + WORD * index, link, *[back] * framed, root)
        if "\tbl\t" in line:
            link = scene.after_call("left", "leaf")
        elif "\tldp\tx29, x30" in line:
            link, framed = back, False
        elif "\tmov\tx29, sp" in line:
            framed = True
    assert scene.stacks(profgen) == {"_start;main;left": len(body)}


@pytest.mark.quick
def test_a_register_that_a_framed_function_reused_is_no_caller(profgen, make):
    scene = Scene(make(GCC))
    ip = scene.after_call("busy", "ask")
    for link in (0, 12345, scene.at("right"), scene.after_call("left", "leaf")):
        scene.sample(ip, link, scene.after_call("main", "busy"))
    assert scene.stacks(profgen) == {"main;busy": 4}


@pytest.mark.parametrize("kernel_part", [[], [CONTEXT_KERNEL, KERNEL_IP]])
def test_a_system_call_from_a_leaf(profgen, make, kernel_part):
    scene = Scene(make(GCC))
    user_part = [CONTEXT_USER, scene.at("ask") + 2 * WORD, scene.after_call("main", "busy")]
    link = scene.after_call("busy", "ask")
    scene.sample(KERNEL_IP, link, chain=kernel_part + user_part, mode=MISC_KERNEL)
    assert scene.stacks(profgen) == {f"main;busy;ask;{KERNEL_FRAME}": 1}


def test_a_signed_register_among_others(profgen, make):
    scene = Scene(make(GCC), registers=7 << 29)
    registers = [ABI_64, 1, scene.after_call("left", "leaf") | 0x2A << 48, 2]
    callers = [scene.after_call("main", "left")]
    scene.thread.sample(scene.at("leaf"), callers=callers, registers=registers)
    assert scene.stacks(profgen) == {"main;left;leaf": 1}


def test_without_the_binary_the_lack_is_reported(profgen, make):
    scene = Scene(Binary(Path(shutil.copy(make(GCC), "app")).absolute()))
    leaf_and_stale_samples(scene)
    scene.recording.write()
    Path("app").rename("moved")
    assert "5 of 5 stacks of cycles may lack callers" in folded(profgen)[1]
    assert folded(profgen, "--binary=moved")[0]["main", "right", "leaf"] == 2

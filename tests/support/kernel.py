# SPDX-License-Identifier: GPL-2.0-only
"""A small kernel and a module, and recordings of a boot of them."""

import re
from pathlib import Path

from support.binary import Binary
from support.commands import run
from support.programs import CLANG
from support.recording import MISC_KERNEL, Recording, Thread

KERNEL = "[kernel.kallsyms]"
TEXT = 0xFFFF_FFFF_8100_0000
STEXT = TEXT + 0x1C8
SLIDE = 0x2A40_0000
MODULE_AT = 0xFFFF_FFFF_C03A_5000
MODULE_PATH = "/lib/modules/6.1.0/kernel/my-driver.ko.xz"
OUTSIDE = 0xFFFF_FFFF_F000_0000
CODE = "-fno-pic -mcmodel=kernel -fno-asynchronous-unwind-tables kernel.c"
LINK = "-nostdlib -static -no-pie -Wl,--build-id,-e,caller -T kernel.lds"


def build_module(make, compiler=CLANG, flag="mod_unload") -> Binary:
    steps = f'{compiler} {CODE} -DMODULE="{flag}" -c -o part.o && ld -r --build-id part.o'
    return make(steps, "my-driver.ko")


class Boot(Recording):
    def __init__(
        self, vmlinux: Binary, slide: int = SLIDE, symbol: str | None = "_text", **details
    ):
        super().__init__(**details)
        self.vmlinux, self.slide = vmlinux, slide
        start = (STEXT if symbol == "_stext" else TEXT) + slide
        if symbol is not None:
            self.map_kernel(KERNEL + symbol, start, 0x10000, start)
        self.objects.append((KERNEL, str(vmlinux)))

    def load(self, module: Binary, at: int = MODULE_AT) -> None:
        self.map_kernel(MODULE_PATH, at, 0x4000)
        self.objects.append((MODULE_PATH, str(module)))

    def sample(self, ip: int, branches=(), **details) -> None:
        Thread(self, 0, 0).sample(ip, branches, mode=MISC_KERNEL, **details)

    def span(self, function: str) -> tuple[int, int]:
        """Its first and last instruction."""
        body = self.vmlinux.body(function)
        return body[0].address + self.slide, body[-1].address + self.slide

    def visit(self, start: int, last: int, times: int = 1) -> None:
        self.sample(start, [(last, OUTSIDE + 5), (OUTSIDE, start)], times=times)

    def work(self) -> "Boot":
        """Runs of first(), and of caller()'s calls."""
        self.visit(*self.span("first"), times=3)
        for call in filter(lambda i: i.is_call, self.vmlinux.body("caller")):
            name = next(n for n, at in self.vmlinux.functions.items() if at.start == call.target)
            start, last = self.span(name)
            site = call.address + self.slide
            self.sample(site + call.size, [(last, site + call.size), (site, start)], times=7)
        return self


def loaded_span(module: Binary, function: str, order: list[str]) -> tuple[int, int]:
    """Where a function lies once a linker has joined the sections `order`."""
    outputs = "".join(f"{name} : {{ *({name}) }} " for name in order)
    Path("loaded.lds").write_text(
        f"SECTIONS {{ . = {MODULE_AT:#x}; {outputs} .freed : {{ *(*.text) }} }}"
    )
    run("ld", "-T", "loaded.lds", "--unresolved-symbols=ignore-all", "-o", "loaded", module)
    body = Binary(Path("loaded")).body(function)
    return body[0].address, body[-1].address


def code_sections(module: Binary, *freed: str) -> list[str]:
    names = re.findall(r"\] (\S+) +PROGBITS .* AX ", run("readelf", "-SW", module).stdout)
    return [name for name in names if not name.startswith(freed)]

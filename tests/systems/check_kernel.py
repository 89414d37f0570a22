# SPDX-License-Identifier: GPL-2.0-only
"""Follows docs/kernel.md on a small Linux under QEMU. `make check-kernel` runs it."""

import os
import re
import shutil
from pathlib import Path

import fetch
import guide
from support.commands import BUILD_TIMEOUT, run

OPTIONS = """
    64BIT PRINTK TTY SERIAL_8250 SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT
    MULTIUSER FUTEX POSIX_TIMERS EVENTFD PROC_FS SYSFS DEVTMPFS KALLSYMS HIGH_RES_TIMERS
    PERF_EVENTS CC_OPTIMIZE_FOR_PERFORMANCE KERNEL_GZIP RELOCATABLE RANDOMIZE_BASE UNWINDER_ORC
"""
REMARKS = "-fsave-optimization-record -foptimization-record-passes=sample-profile"
WORKLOAD = """#!/bin/sh -e
for round in $(seq 60); do
    ls -R /sys >/listing
    dd if=/dev/zero bs=64 count=20000 2>/dev/null | cat >/zeros
done
md5sum /zeros
"""
# The second serial port carries the recording out.
INIT = """#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
{record}
stty -F /dev/ttyS1 raw
cat perf.data >/dev/ttyS1
echo finished
reboot -f
"""
# Otherwise the guest's timer has only 250 Hz. It cannot measure its clock on a busy host.
TRUSTED_CLOCK = "tsc=reliable tsc_early_khz=2500000"
HOT = 30


def make_initramfs(record: str) -> None:
    for folder in ("bin", "proc", "sys", "dev"):
        Path("guest", folder).mkdir(parents=True)
    shutil.copy("/bin/busybox", "guest/bin")
    libraries = re.findall(r"/\S+", run("ldd", "/usr/bin/perf").stdout)
    run("cp", "--parents", "--dereference", "/usr/bin/perf", *libraries, "guest")
    for name, text in ("init", INIT.format(record=record)), ("workload", WORKLOAD):
        Path("guest", name).write_text(text)
        Path("guest", name).chmod(0o755)
    run("sh", "-c", "find . | cpio --create --format=newc >../initramfs", cwd="guest")


def boot() -> str:
    """Leaves linux/perf.data, and returns the workload's answer."""
    console = run(
        *("qemu-system-x86_64", "-m", "512", "-nic", "none", "-no-reboot", "-display", "none"),
        *("-monitor", "none", "-serial", "stdio", "-serial", "file:linux/perf.data"),
        *("-kernel", "linux/arch/x86/boot/bzImage", "-initrd", "initramfs"),
        *("-append", f"console=ttyS0 quiet panic=-1 panic_on_warn=1 {TRUSTED_CLOCK}"),
        timeout=600,
    ).stdout
    assert "finished" in console, console
    return re.search(r"(\w{32})  /zeros", console)[1]


def hottest() -> list[str]:
    text = run("llvm-profdata-22", "merge", "--sample", "--text", "linux/kernel.prof").stdout
    totals = re.findall(r"^(\S+):(\d+):\d+$", text, re.MULTILINE)
    return [name for name, total in sorted(totals, key=lambda row: -int(row[1]))[:HOT]]


def given_counts() -> set[str]:
    """The functions of which the compiler remarks that it applied samples."""
    remarks = "".join(path.read_text() for path in Path("linux").rglob("*.opt.yaml"))
    return {
        re.search(r"^Function: +(\S+)", remark, re.MULTILINE)[1]
        for remark in remarks.split("--- !")
        if re.search(r"^Name: +AppliedSamples", remark, re.MULTILINE) and "'0'\n  - S" not in remark
    }


def test_the_recipe_word_for_word(installed):
    def shell(commands: str) -> str:
        env = os.environ | {"PATH": guide.search_path(installed.prefix), "KCFLAGS": REMARKS}
        # The kernel's makefiles would take our variables, such as O, for their own.
        script = f"unset MAKEFLAGS MFLAGS MAKELEVEL O\n{commands}"
        return run("sh", "-ec", script, cwd="linux", env=env, timeout=BUILD_TIMEOUT).stderr

    build, record, use_profile, use_layout = guide.blocks("sh", "kernel.md")
    fetch.unpack_source("linux", Path("linux").absolute(), "trixie-backports")
    make_initramfs(record)
    options = " ".join(f"--enable {name}" for name in OPTIONS.split())
    shell(f"make LLVM=1 tinyconfig\nscripts/config {options} --disable CC_OPTIMIZE_FOR_SIZE")
    shell(build)
    answer = boot()
    assert not given_counts()

    said = shell(use_profile)
    print(said)
    assert "while interrupts are off" in said
    assert len(hottest()) == HOT and set(hottest()) <= given_counts()
    assert boot() == answer

    print(shell(use_layout))
    listing = re.findall(r"(\w+) [tT] (\S+)", run("nm", "--numeric-sort", "linux/vmlinux").stdout)
    addresses = {name: address for address, name in listing}
    order = Path("linux/layout_ld_profile.txt").read_text().split()
    clusters = re.findall(r"^f (\S+)", Path("linux/layout_cc_profile.txt").read_text(), re.M)
    # The linker script keeps other code, such as the scheduler, in sections of its own.
    start, end = addresses["__hot_text_start"], addresses["__hot_text_end"]
    hot = [name for address, name in listing if start <= address < end]
    wanted = [name for name in order if name in clusters and hot.count(name) == 1]
    found = [name for name in hot if name in wanted]
    print(f"{len(given_counts())} functions had counts; {len(wanted)} are in our order")
    assert len(wanted) > HOT and found == wanted
    assert sum(f"{name}.cold" in addresses for name in wanted) > HOT
    assert boot() == answer

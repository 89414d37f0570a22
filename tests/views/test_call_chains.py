# SPDX-License-Identifier: GPL-2.0-only
"""The three kinds of call chain, against perf script and the known shape of a program."""

import re
import shutil
from pathlib import Path

import pytest

import perfdata
from support.binary import Binary
from support.call_chains import (
    KERNEL_FRAME,
    KERNEL_IP,
    Stacks,
    folded,
    write_copy,
)
from support.commands import run
from support.programs import CLANG, GCC, GXX
from support.recording import (
    CONTEXT_KERNEL,
    CONTEXT_USER,
    MISC_KERNEL,
    UNMAPPED,
    Recording,
    record,
)
from support.views import start, view

DWARF = "--call-graph=dwarf"
OWN = {"main", "outer", "inner", "leaf", "handler", "descend", "realign"}
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"


def according_to_perf() -> Stacks:
    text = run("perf", "script", "-i", "perf.data", "--no-inline", "-F", "tid,ip,sym").stdout
    samples = (re.findall(r"^\t *\w+ (.*)", s, re.MULTILINE) for s in text.split("\n\n")[:-1])
    return Stacks(tuple(reversed(frames)) for frames in samples)


def own_frames(stacks: Stacks) -> Stacks:
    """The C library's functions have aliases, and so no one right name."""
    kept = Stacks()
    for frames, count in stacks.items():
        kept[tuple(name for name in frames if name in OWN)] += count
    return kept


def assert_mostly(stacks: Stacks, *frames: str) -> None:
    assert own_frames(stacks)[frames] > 0.8 * stacks.total() > 20, stacks


@pytest.mark.parametrize(
    ("flags", "kind"), [("-O0", "-g"), ("", DWARF), ("-no-pie", DWARF), ("", f"{DWARF} -z")]
)
@pytest.mark.parametrize("way", ["plain", "deep"])
def test_stacks_are_those_of_perf_script(profgen, make, flags, kind, way):
    record(make(f"{GCC} {flags} callers.c"), way, options=kind)
    stacks, warnings = folded(profgen)
    assert own_frames(stacks) == own_frames(according_to_perf())
    assert_mostly(stacks, "main", "outer", "inner", *["descend"] * 21 * (way == "deep"), "leaf")
    assert not warnings


@pytest.mark.parametrize("compiler", [GCC, f"{CLANG} -fuse-ld=lld"])
@pytest.mark.parametrize(
    ("way", "below"),
    [("signal", ["handler", "leaf"]), ("realign", ["realign", "leaf"]), ("vdso", []), ("plt", [])],
)
def test_unusual_frames_are_unwound_to_the_entry_point(profgen, make, compiler, way, below):
    record(make(f"{compiler} callers.c"), way, options=DWARF)
    stacks, warnings = folded(profgen)
    assert_mostly(stacks, "main", "outer", "inner", *below)
    assert sum(n for frames, n in stacks.items() if frames[0] != "_start") <= 3, stacks
    assert not warnings


@pytest.mark.parametrize(
    "event",
    ["cpu-clock", "{cpu-clock,task-clock}:S", "syscalls:sys_enter_getppid -c 999 --no-period"],
)
def test_samples_in_the_kernel_and_other_record_layouts(profgen, make, event):
    program = make(f"{GCC} callers.c")
    run(
        *f"perf record -q --no-bpf-event -o perf.data {DWARF} -e {event}".split(), program, "kernel"
    )
    stacks, warnings = folded(profgen, *["--perf-event=cpu-clock"] * event.startswith("{"))
    assert_mostly(stacks, "main", "outer", "inner")
    assert not warnings


@pytest.mark.parametrize("separate", [False, True])
def test_debug_frame(profgen, make, separate):
    shutil.copy(make(f"{GCC} -gz {NO_TABLES} callers.c"), "app")
    if separate:
        run("objcopy", "--only-keep-debug", "app", "app.debug")
        run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    record("./app", options=DWARF)
    stacks, warnings = folded(profgen, "--binary=app")
    assert_mostly(stacks, "main", "outer", "inner", "leaf")
    assert not warnings


@pytest.mark.quick
def test_frame_pointers_stand_in_for_missing_tables(profgen, make):
    record(make(f"gcc -O0 {NO_TABLES} callers.c"), options=DWARF)
    stacks, warnings = folded(profgen)
    assert_mostly(stacks, "main", "outer", "inner", "leaf")
    assert "no call-frame information" in warnings


@pytest.mark.quick
def test_a_short_copy_is_reported(profgen, make):
    record(make(f"{GCC} callers.c"), "deep", options=f"{DWARF},1024")
    stacks, warnings = folded(profgen)
    assert_mostly(stacks, *["descend"] * 4, "leaf")
    assert "record with a larger size" in warnings


def test_a_missing_binary_is_reported(profgen, make):
    shutil.copy(make(f"{GCC} callers.c"), "app")
    record("./app", options=f"{DWARF} --no-buildid-cache")
    Path("app").unlink()
    assert "a binary that was not found" in folded(profgen)[1]


def test_lbr_call_stacks(profgen, make):
    calls = perfdata.BRANCH_USER | perfdata.BRANCH_CALL_STACK
    recording = Recording("cycles:upp", chain=True, branch_type=calls)
    thread = recording.start(make(f"{GCC} callers.c"))
    main, outer, inner, leaf = map(thread.program.address, ["main", "outer", "inner", "leaf"])
    # A call may be a function's first instruction, and the chain's own callers are not to be used.
    thread.sample(leaf + 2, [(inner, leaf), (outer, inner), (main, outer)], callers=[main], times=3)
    thread.sample(outer + 1, [(main + 4, outer)], times=2)
    recording.write()
    expected = {("main", "outer", "inner", "leaf"): 3, ("main", "outer"): 2}
    assert folded(profgen)[0] == according_to_perf() == expected


@pytest.mark.parametrize("lbr", [False, True])
@pytest.mark.parametrize("kernel_part", [[], [CONTEXT_KERNEL, KERNEL_IP]])
@pytest.mark.parametrize("in_kernel", [False, True])
def test_a_chain_may_start_in_another_mode_than_its_sample(
    profgen, make, lbr, kernel_part, in_kernel
):
    """--user-callchains drops the kernel's part, and a late interrupt adds one."""
    calls = perfdata.BRANCH_USER | perfdata.BRANCH_CALL_STACK
    recording = Recording("cycles:pp", lbr=lbr, chain=True, **{"branch_type": calls} if lbr else {})
    thread = recording.start(make(f"{GCC} callers.c"))
    inner, leaf = map(thread.program.address, ["inner", "leaf"])
    chain = [*kernel_part, CONTEXT_USER, leaf, inner + 1]
    ip, mode = (KERNEL_IP, MISC_KERNEL) if in_kernel else (leaf, perfdata.MISC_USER)
    thread.sample(ip, [(inner, leaf)], chain=chain, mode=mode)
    recording.write()
    assert folded(profgen)[0] == {("inner", "leaf", *[KERNEL_FRAME] * in_kernel): 1}


@pytest.mark.parametrize(
    ("abi", "ip", "expected", "complaint"),
    [
        (2, "leaf", ("outer", "leaf"), "larger size"),
        (2, "inner", ("leaf",), "no usable registers"),
        (1, "leaf", ("leaf",), "not of a 64-bit"),
    ],
)
def test_registers_are_checked(profgen, make, abi, ip, expected, complaint):
    sp_and_ip = 3 << 7
    program = make(f"{GCC} callers.c")
    write_copy(program, sp_and_ip, lambda at: (abi, [0x7FFF_0000, at(ip)], [at("outer") + 1]))
    stacks, warnings = folded(profgen)
    assert stacks == {expected: 1}
    assert complaint in warnings


def test_the_registers_of_a_program_that_is_gone_give_no_frame(profgen, make):
    program = make(f"{GCC} callers.c")
    write_copy(program, 3 << 7, lambda _: (2, [0x7FFF_0000, UNMAPPED], [0]), in_kernel=True)
    stacks, warnings = folded(profgen)
    assert stacks == {(KERNEL_FRAME,): 1}
    assert "may lack callers" in warnings


def test_a_rule_that_leads_round_in_a_circle_ends(profgen):
    """The caller of leaf is said to be leaf, with a frame that is never read."""
    Path("circle.s").write_text(
        ".globl leaf; .type leaf, @function; .cfi_startproc; .cfi_register rip, rbx\n"
        "leaf: nop; nop; ret; .cfi_endproc; .size leaf, . - leaf\n"
    )
    run("gcc", "-shared", "-nostdlib", "circle.s", "-o", "circle")
    bx_sp_and_ip = 1 << 1 | 3 << 7
    program = Binary(Path("circle").absolute())
    write_copy(
        program, bx_sp_and_ip, lambda at: (2, [at("leaf") + 1, 0x7FFF_0000, at("leaf")], [0])
    )
    stacks, warnings = folded(profgen)
    assert stacks == {("leaf",) * 8191: 1}
    assert "may lack callers" in warnings


def test_aarch64(profgen, make):
    """leaf's caller is in the link register, and that one's is signed and on the stack."""
    flags = "--target=aarch64-linux-gnu -mbranch-protection=pac-ret -nostdlib -static -fuse-ld=lld"
    program = make(f"{CLANG} {flags} -Wl,-e,outer link_register.c")
    sp, signature = 0x7FFF_0000, 0x2A << 48

    def fill(at):
        after_call = 16  # paciasp, stp, mov, bl
        registers = [0] * 29 + [sp, at("inner") + after_call, sp, at("leaf")]
        return 2, registers, [sp + 16, at("outer") + after_call | signature, 0, 0]

    write_copy(program, 2**33 - 1, fill)
    assert folded(profgen) == ({("outer", "inner", "leaf"): 1}, "")


def test_missing_frame_pointers_draw_a_warning(profgen, leaves):
    def warnings(rooted: int, stranded: int) -> str:
        thread = start(leaves)
        alpha, main = map(thread.program.address, ("alpha", "main"))
        thread.sample(alpha, callers=[main + 1, UNMAPPED], times=rooted)
        thread.sample(alpha, callers=[UNMAPPED], times=stranded)
        thread.sample(alpha, times=2)
        thread.recording.write()
        return folded(profgen)[1]

    assert not warnings(5, 3)
    assert re.search("60% .* no known caller.* -fno-omit-frame-pointer", warnings(4, 4))
    assert re.search("no call chains.* -fno-omit-frame-pointer.* dwarf", warnings(0, 0))


def test_inline_frames_only_add_to_a_stack(profgen, make):
    record(make(f"{GXX} errands.cc"), "20000", options=DWARF)

    def real_frames(*options: str) -> list[str]:
        table = view(profgen, "--format=stacks", "--top=100000", "--skid=none", *options)
        rows = [row for row in table.splitlines() if "(inlined)" not in row]
        return re.findall(r"^ *#\d+ .* (0x\w+)", "\n".join(rows), re.MULTILINE)

    assert "(inlined)" in view(profgen, "--format=stacks")
    assert sorted(real_frames()) == sorted(real_frames("--inline=0")) != []

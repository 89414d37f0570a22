# SPDX-License-Identifier: GPL-2.0-only
"""The names of frames, from every kind of source."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import scenes
from support.binary import Binary
from support.commands import run
from support.programs import marked_line
from support.recording import UNMAPPED, Recording, Thread, record
from support.views import BUSY, CALLS, after_call, folded, report, start, view

LONG = "x" * 5000
MANGLED = {
    "_ZN5shape6circle4areaEv": "shape::circle::area",
    "_ZNSt6vectorIiSaIiEE9push_backERKi": "std::vector<int, std::allocator<int> >::push_back",
    "_ZN5shape4drawEi.cold": "shape::draw",
    "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
    "_ZN4core3fmt3pad17h0123456789abcdefE.llvm.1234567": "core::fmt::pad",
    "_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE": "core::ptr::drop<T>",
    "_RNvNtCs1234_5crate6module4item": "crate::module::item",
    "_RINvCs1234_5crate3maplE.llvm.99": "crate::map::<i32>",
    f"_ZN5000{LONG}1fEv": f"{LONG}::f",
    f"_RNvCs1234_5000{LONG}1g": f"{LONG}::g",
    "_Z1f" + "I1a" * 300 + "E" * 300 + "vv": "f" + "<a" * 300 + ">" + " >" * 299,
    "_Znonsense": "_Znonsense",
    "_Reset": "_Reset",
}


@pytest.mark.quick
def test_demangling(profgen, make, tmp_path):
    source = tmp_path / "names.c"
    functions = (
        f'void f{n}(void) __asm__("{name}"); void f{n}(void) {{}}\n'
        for n, name in enumerate(MANGLED)
    )
    source.write_text("".join(functions))
    thread = start(make(f"gcc -shared {source}"))
    for times, name in enumerate(MANGLED, 1):
        thread.sample(thread.program.address(name), times=times)
    thread.recording.write()
    assert folded(profgen) == {f"app;{name}": n for n, name in enumerate(MANGLED.values(), 1)}


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_inline_frames(profgen, make, compiler):
    thread = start(make(f"{compiler} -O1 -g calls.c"))
    thread.sample(thread.program.address("leaf"), callers=[after_call(thread, "outer")])
    thread.recording.write()
    assert folded(profgen) == {"app;outer;middle;inner;leaf": 1}
    assert folded(profgen, "--inline=0") == {"app;outer;leaf": 1}
    lines = re.findall(r"calls\.c:(\d+)", view(profgen, "--format=stacks"))
    assert lines[1:] == [str(marked_line("calls.c", word)) for word in ("call", "inner", "middle")]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_return_address_past_the_end_belongs_to_the_call(profgen, make, debug):
    thread = start(make(f"{CALLS} {debug}"))
    past = after_call(thread, "doomed")
    assert past == thread.program.address("neighbour")
    thread.sample(past, callers=[past])
    thread.recording.write()
    assert folded(profgen) == {"app;doomed;neighbour": 1}


def test_without_inline_frames_dwarf_still_names_what_has_no_symbol(profgen, make):
    shutil.copy(make(CALLS), "app")
    thread = start(Binary(Path("app").absolute()))
    thread.sample(thread.program.address("leaf"), callers=[after_call(thread, "outer")])
    thread.recording.write()
    run("objcopy", "--strip-symbol=outer", "app")
    assert folded(profgen, "--inline=0") == {"app;outer;leaf": 1}


@pytest.mark.quick
def test_dynamic_symbols_do_not_cover_their_neighbours(profgen, make):
    whole = make(f"{CALLS} -rdynamic")
    run("strip", whole, "-o", "bare")
    thread = start(Binary(Path("bare").absolute()))
    hidden, leaf = (whole.functions[name].start for name in ("hidden", "leaf"))
    thread.sample(thread.program.bias + leaf, callers=[thread.program.bias + hidden + 1])
    thread.recording.write()
    assert folded(profgen) == {f"app;bare+{hidden:#x};leaf": 1}


@pytest.mark.parametrize("flags", ["", "-static", "-fno-asynchronous-unwind-tables"])
def test_stripped_code_is_grouped_by_its_call_frames(profgen, make, flags):
    """Without them, nothing tells where the function before it ends."""
    whole, has_frames = make(f"{CALLS} {flags}"), "-fno" not in flags
    run("strip", whole, "-o", "bare")
    thread = start(Binary(Path("bare").absolute()))
    first, second, third = (instruction.address for instruction in whole.body("outer")[:3])
    for address in second, third:
        thread.sample(thread.program.bias + address, exact=False)
    thread.recording.write()
    (code,) = whole.code_segments
    samples = {first: 2} if has_frames else {first: 1, second: 1}
    expected = {at - code.address + code.offset: count for at, count in samples.items()}
    moved = ("--event-kind=time",)
    assert folded(profgen, *moved) == {f"app;bare+{at:#x}": n for at, n in expected.items()}
    assert set(report(profgen, *moved).symbols) == {f"{at:#018x}" for at in expected}
    # Skid is corrected where the addresses are shown.
    by_address = report(profgen, *moved, "--group-by=instruction").symbols
    assert {row.split()[0] for row in by_address} == {f"{first:#x}", f"{second:#x}"}


@pytest.mark.parametrize(
    "linking",
    [
        "",
        "-fcf-protection -Wl,-z,ibtplt",
        "-Wl,-z,now -no-pie",
        "-fuse-ld=lld -B/usr/lib/llvm-22/bin",
        "-fuse-ld=lld -B/usr/lib/llvm-22/bin -Wl,-z,force-ibt",
    ],
)
def test_plt_stubs(profgen, make, linking):
    thread = start(make(f"{CALLS} {linking}"))
    calls = [i.target for i in thread.program.binary.body("main") if i.is_call][2:]
    for target in calls:
        thread.sample(thread.program.bias + target)
        thread.sample(thread.program.bias + target + 4)
    thread.recording.write()
    assert folded(profgen) == {f"app;{name}@plt": 2 for name in ("puts", "strlen", "getenv")}


def test_plt_stubs_of_a_static_program(profgen, make):
    """They are 8 bytes long, and their section does not say so."""
    binary = make(f"{CALLS} -static")
    thread = start(binary)
    listing = run("objdump", "-d", "-j", ".plt", binary).stdout
    stubs = re.findall(r"^ +(\w+):.*jmp +\*", listing, re.MULTILINE)
    for stub in stubs:
        thread.sample(int(stub, 16))
    thread.recording.write()
    stacks = folded(profgen)
    assert sum(stacks.values()) == len(stubs) > 10
    assert len(stacks) == len(stubs)
    assert all(stack.endswith("@plt") for stack in stacks)
    assert "app;strlen@plt" in stacks


def test_the_vdso(profgen, make):
    record(make(BUSY))
    names = {key[3] for key in report(profgen).rows if key[1] == "[vdso]"}
    assert names & {"time", "__vdso_time"}


@pytest.mark.parametrize("end", ["\n", " \r\n"])
def test_jit_maps(profgen, leaves, end):
    code, pid = 0x7F12_3456_0000, os.getpid()
    thread = Thread(Recording("cycles", lbr=False, chain=True), pid, pid)
    thread.exec(leaves)
    thread.mmap("//anon", code, 0x1000)
    thread.sample(code + 0x20, callers=[code + 0x20, code + 0x801])
    thread.recording.write()
    jit_map = Path(f"/tmp/perf-{pid}.map")
    jit_map.write_text(f"{code:x} 20 Lshop/Cart;::add{end}{code + 0x20:x} 20 JS:*sum a.js:3{end}")
    try:
        stacks = folded(profgen)
    finally:
        jit_map.unlink()
    assert stacks == {f"app;{jit_map.name}+{code + 0x801:#x};Lshop/Cart:::add;JS:*sum a.js:3": 1}


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_lost_binary_costs_only_its_own_names(profgen, leaves, twin, mix, rebuilt):
    library = Binary(Path(shutil.copy(twin, "libgone.so")).absolute())
    thread = start(leaves)
    one = thread.load(library, 0x7F00_0000_0000).address("one")
    thread.sample(one, callers=[thread.program.address("alpha") + 1, UNMAPPED])
    thread.recording.write()
    offset = twin.functions["one"].start
    library.path.unlink()
    if rebuilt:
        shutil.copy(mix, library)
    assert folded(profgen) == {f"app;[unknown];alpha;libgone.so+{offset:#x}": 1}
    assert f"no names for {library}" in profgen.succeeds().stderr
    table = view(profgen, "--format=stacks")
    assert re.search(rf"#0 +\?\? +libgone.so +{twin.build_id} +{offset:#x}\n", table)
    assert folded(profgen, "--binary", twin) == {"app;[unknown];alpha;one": 1}


ARGUMENTS = "std::pair<int, long>, char"
SHORTENED = {
    f"std::map<{ARGUMENTS}>::find<{ARGUMENTS}>": "std::map<...>::find<...>",
    "std::vector<int>::at": None,
    f"std::operator<< <{ARGUMENTS}>": "std::operator<< <...>",
    f"a<{ARGUMENTS}>::operator<": "a<...>::operator<",
    f"a<{ARGUMENTS}>::operator-><{ARGUMENTS}>": "a<...>::operator-><...>",
    f"a::operator<=><{ARGUMENTS}>": "a::operator<=><...>",
    f"a<(1)>(2), {ARGUMENTS}": None,
    f"a<bool(b>c), &d::operator<, {ARGUMENTS}>::f": "a<...>::f",
    "<alloc::vec::Vec<fn() -> core::fmt::Result> as core::ops::Drop>::drop": (
        "<alloc::vec::Vec<...> as core::ops::Drop>::drop"
    ),
    "core::slice::<impl core::cmp::Ord for [T]>::cmp": None,
    f"a<bin_operator<{ARGUMENTS}>, b>::run": "a<...>::run",
    "py::<module>:<frozen importlib._bootstrap_external>": None,
    "py::outer.<locals>.<genexpr>:/app.py": None,
}


@pytest.mark.parametrize("name", SHORTENED)
def test_people_get_short_template_arguments_and_programs_whole_ones(profgen, name):
    scenes.hostile(name)
    short = SHORTENED[name] or name
    assert list(report(profgen).symbols) == [short]
    assert list(report(profgen, "--full-names").symbols) == [name]
    for words in ["--format=stacks"], ["--format=annotate"], ["diff", "perf.data", "perf.data"]:
        assert short in view(profgen, *words) and name in view(profgen, *words, "--full-names")
    for form in "folded", "csv", "callgrind":
        assert name in view(profgen, f"--format={form}")

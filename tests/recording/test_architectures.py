# SPDX-License-Identifier: GPL-2.0-only
"""AArch64 from any host, and what is left for an architecture that has no decoder."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from support import peers
from support.commands import CHECKOUT, run
from support.profiles import hits, parse
from support.programs import CLANG, MIX
from support.recording import Recording, simulate

SYSROOT = Path("/usr/aarch64-linux-gnu")
ARM_CLANG = f"{CLANG} --target=aarch64-linux-gnu -fuse-ld=lld"
ARM_GCC = "aarch64-linux-gnu-gcc -O2 -g"
PROTECTED = f"{ARM_CLANG} -mbranch-protection=standard"

# In the order of the enums in instruction.h; the first stands for all other mnemonics.
KINDS = [
    "",
    "nop",
    "",
    "udf|brk|hlt",
    r"bc?\.\w+|[ct]bn?z|cb[bh]?(eq|ne|gt|ge|lt|hi|hs|lo)",
    "b",
    "br(a[ab]z?)?",
    "bl",
    "blr(a[ab]z?)?",
    "e?ret(a[ab](sppcr?)?)?",
]
WORKS = [
    "",
    r"(ld|prf)\w*",
    r"st\w*",
    r"[usf]div|fsqrt|[di][sm]b|(lda?|stl?)x[rp][bh]?|(cas|swp|(ld|st)(add|clr|eor|set))\w*",
    r"svc|yield|wf[ei]|(cpyf?|setg?)[pme]\w*",
]
RARE = """
braa x1, x2; brab x1, sp; braaz x1; brabz x1; blraa x1, x2; blrab x1, x2; blraaz x1; blrabz x1
retaa; retab; ret x5; eret; eretaa; retaasppc 1b; retabsppcr x3; bc.eq _start; b.al _start
cbgt x1, x2, 1b; cbeq w1, 5, 1b; cbhhi w1, w2, 1b; tbnz x1, 63, _start
udf 1; brk 1; hlt 1; yield; wfe; wfi; isb; dsb sy; paciasp; autiasp; bti c; sev
casal x0, x1, [x2]; swpb w0, w1, [x2]; stadd x0, [x1]; ldapr x0, [x1]; ldraa x0, [x1]
fdiv v0.4s, v1.4s, v2.4s; fsqrt v0.2d, v1.2d; fsqrt s0, s1
cpyfp [x0]!, [x1]!, x2!; setp [x0]!, x1!, x2; str za[w15, 0], [x16]
"""


@pytest.fixture(autouse=True)
def libraries(monkeypatch):
    monkeypatch.setenv("QEMU_LD_PREFIX", str(SYSROOT))


def score(*arguments) -> float:
    return float(run(sys.executable, CHECKOUT / "tests/tools/score", *arguments).stdout)


def listing(profgen, binary, tag: str) -> list[list[str]]:
    result = profgen.command(profgen.build.folder / "listing", binary)
    assert result.status == 0, result.stderr
    rows = map(str.split, result.stdout.decode().splitlines())
    return [row[1:] for row in rows if row[0] == tag]


def classify(mnemonic: str, patterns: list[str]) -> int:
    return max((i for i, p in enumerate(patterns) if re.fullmatch(p, mnemonic)), default=0)


def compare_with_objdump(profgen, binary) -> int:
    """Returns the number of instructions compared."""
    text = run("llvm-objdump-22", "-dz", "--no-show-raw-insn", "-j", ".text", binary).stdout
    rows = re.findall(r"^ *(\w+): +\t([a-z]\S*)(?:.*0x(\w+) <)?", text, re.MULTILINE)
    classes = {m: (classify(m, KINDS), classify(m, WORKS)) for m in {row[1] for row in rows}}
    ours = {row[0]: row[1:] for row in listing(profgen, binary, "insn")}
    for address, mnemonic, target in rows:
        kind, work, reached = ours[address]
        assert (int(kind), int(work)) == classes[mnemonic], (address, mnemonic)
        if mnemonic in ("b", "bl") or int(kind) == 4:
            assert reached == target, (address, mnemonic)
    return len(rows)


def test_the_decoder_agrees_with_objdump_on_the_c_library(profgen):
    assert compare_with_objdump(profgen, SYSROOT / "lib/libc.so.6") > 200_000


@pytest.mark.quick
def test_the_decoder_agrees_with_objdump_on_rare_instructions(profgen):
    Path("rare.s").write_text(f".globl _start\n_start: 1:{RARE}")
    run(*ARM_CLANG.split(), "-march=armv9.6-a+pauth-lr+cmpbr+sme", "-nostdlib", "-static", "rare.s")

    assert compare_with_objdump(profgen, "a.out") == len(re.split("[;\n]", RARE.strip()))


@pytest.mark.parametrize("compiler", [ARM_CLANG, PROTECTED, f"{ARM_CLANG} -static", ARM_GCC])
def test_branch_stacks_give_the_peers_profile(profgen, make, compiler):
    binary = make(f"{compiler} {MIX}")
    simulate("perf.data", "--arch aarch64 --taken 31", binary)

    assert profgen.text(binary) == peers.expected(binary)
    assert score("lines", binary, "perf.data.truth", profgen.OUTPUT) >= 0.98


@pytest.mark.quick
def test_authenticated_returns_are_returns(profgen, make):
    """llvm-profgen 22 cannot decode them, and loses the runs that end in one."""
    binary = make(f"{PROTECTED} -march=armv8.3-a {MIX}")
    simulate("perf.data", "--arch aarch64 --taken 31", binary)
    text = run("llvm-objdump-22", "-d", "--disassemble-symbols=interpret", binary).stdout
    returns = re.findall(r"^ *(\w+):.*\tretaa", text, re.MULTILINE)

    done = profgen.succeeds("--binary", binary, "--skip-symbolization", "--use-offset=0")
    assert any(f"-{address}:".encode() in done.stdout for address in returns)
    assert "ranges dropped" not in done.stderr


@pytest.mark.parametrize("compiler", [ARM_CLANG, ARM_GCC])
def test_plain_samples(profgen, make, compiler):
    binary = make(f"{compiler} {MIX}")
    simulate("perf.data", "--arch aarch64 --instructions 53 --no-lbr", binary)
    profgen.text(binary)

    assert score("lines", binary, "perf.data.truth", profgen.OUTPUT) >= 0.95


@pytest.mark.parametrize(("stacks", "least"), [("", 0.92), ("--no-lbr", 0.6)])
def test_skid(profgen, make, stacks, least):
    binary = make(f"{ARM_CLANG} dice.c")
    simulate("perf.data", f"--arch aarch64 --miss-skid 53 --max-skid 8 {stacks}", binary)

    def overlap(*options) -> float:
        profgen.text(
            binary, "--leading-ip-only", "--skip-symbolization", "--use-offset=0", *options
        )
        return score("misses", binary, "perf.data.truth", profgen.OUTPUT)

    assert overlap() > least > 0.3 > overlap("--skid=none")


@pytest.mark.parametrize(
    "compiler",
    [
        ARM_GCC,
        f"{ARM_GCC} -O1",
        ARM_CLANG,
        PROTECTED,
        f"{ARM_CLANG} -mllvm -aarch64-enable-compress-jump-tables=0",
    ],
)
def test_jump_tables_hold_just_the_cases_that_ran(profgen, make, compiler):
    binary = make(f"{compiler} -fjump-tables switches.c")
    simulate("perf.data", "--arch aarch64 --taken 7", binary)
    raw = profgen.text(binary, "--skip-symbolization", "--use-offset=0")
    taken, cases = defaultdict(set), defaultdict(set)
    for jump, target in re.findall(r"^(\w+)->(\w+):", raw, re.MULTILINE):
        taken[jump].add(target)
    for jump, target in listing(profgen, binary, "case"):
        cases[jump].add(target)

    assert len(cases) == 3
    assert all(len(targets) >= 15 for targets in cases.values())
    assert cases == {jump: taken[jump] for jump in cases}


def test_data_in_a_function_is_no_code_and_does_not_split_it(profgen, make):
    binary = make(f"{ARM_CLANG} switches.c")
    body = binary.functions["pooled"]
    decoded = {int(row[0], 16) for row in listing(profgen, binary, "insn")}
    text = run("llvm-objdump-22", "-d", "-j", ".text", binary).stdout
    (data,) = (int(at, 16) for at in re.findall(r"^ *(\w+):.*\.word", text, re.MULTILINE))
    assert set(body[::4]) - decoded == {data}

    # Only the instruction after the data has samples, so the entry's count must flow from there.
    recording = Recording("instructions:upp", lbr=False)
    thread = recording.start(binary)
    thread.sample(thread.program.bias + data + 4, times=50)
    recording.write()
    assert parse(profgen.text(binary))["pooled"].head > 0


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("flags", ["", "-no-pie -Wl,-z,force-bti", "-Wl,-z,pac-plt"])
def test_plt_stubs_have_their_names(profgen, make, linker, flags):
    binary = make(f"{ARM_CLANG} -fuse-ld={linker} {flags} {MIX}")
    text = run("aarch64-linux-gnu-objdump", "-d", "-j", ".plt", binary).stdout
    slots = run("readelf", "--wide", "--relocs", binary).stdout
    names = re.findall(r"JUMP_SLOT +\w+ (\w+)", slots)
    # The first jump is the lazy binder's.
    jumps = re.findall(r"^ *(\w+):.*\tbr\tx17", text, re.MULTILINE)[1:]
    recording = Recording("cycles:upp", lbr=False)
    thread = recording.start(binary)
    for times, jump in enumerate(jumps, 1):
        for back in (0, 4, 8, 12):
            thread.sample(thread.program.bias + int(jump, 16) - back, times=times)
    recording.write()

    folded = profgen.succeeds("--format=folded", "--weight=samples").stdout.decode()
    assert len(names) > 3
    assert set(folded.splitlines()) == {f"app;{n}@plt {4 * i}" for i, n in enumerate(names, 1)}


@pytest.fixture(params=["riscv64-linux-gnu", "armv7-linux-gnueabihf -mthumb"])
def foreign(request, make):
    flags = "-nostdlib -static -fuse-ld=lld -Wl,-e,main,--discard-none"
    return make(f"{CLANG} --target={request.param} {flags} leaves.c")


def sample_leaves(binary, event: str, lbr: bool = False) -> None:
    recording = Recording(event, lbr=lbr)
    thread = recording.start(binary)
    for name, times in (("alpha", 3), ("beta", 2)):
        start = binary.functions[name].start & ~1
        last = start + 4
        for ip in (start, last):
            thread.sample(ip, [(last, start)] * 2, times=times, exact=False)
    recording.write()


@pytest.mark.parametrize("event", ["cycles:u", "branch-misses:u"])
def test_views_and_leading_ips_need_no_decoder(profgen, foreign, event):
    sample_leaves(foreign, event)

    assert hits(profgen.text(foreign, "--leading-ip-only")) == {"alpha": 6, "beta": 4}
    for inline in ("--inline=1", "--inline=0"):
        folded = profgen.succeeds("--format=folded", "--weight=samples", inline).stdout
        assert folded == b"app;alpha 6\napp;beta 4\n"


@pytest.mark.parametrize("lbr", [False, True])
def test_execution_profiles_are_refused_without_a_decoder(profgen, foreign, lbr):
    sample_leaves(foreign, "cycles:u", lbr)

    assert re.search("cannot decode.*--leading-ip-only", profgen.fails(foreign))

# SPDX-License-Identifier: GPL-2.0-only
"""The limits of docs/install.md, from both sides and under a cap on memory."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.counts_file import (
    COMMANDS,
    EVENT,
    FRAMES,
    OBJECTS,
    PATHS,
    SAMPLES,
    SHARES,
    encode,
    number,
    place,
    seal,
)
from support.product import USAGE, Product
from support.profiles import heads
from support.programs import CLANG, GCC, PROBES
from support.recording import Recording
from support.views import after_call, folded, start
from support.walks import wander

MEMORY_CAP = 128 << 20
VIEWS = [
    "report",
    "folded",
    "stacks",
    "flamegraph",
    "callgrind",
    "pprof",
    "html",
    "annotate",
    "json",
]


class Capped(Product):
    def start(self, *command, **options):
        """The sanitizers' own tables are far beyond any cap."""
        cap = () if self.build.preload else ("prlimit", f"--data={MEMORY_CAP}")
        return super().start(*cap, *command, **options)

    def refuses(self, *arguments, **options) -> str:
        return self.command_fails(self.build.driver, *arguments, "-o", self.OUTPUT, **options)


@pytest.fixture
def profgen(build, tmp_path_factory) -> Capped:
    return Capped(build, tmp_path_factory.mktemp("reports"))


@pytest.fixture
def endless_line():
    with (
        open("/dev/zero") as zeros,
        subprocess.Popen(["tr", r"\0", "1"], stdin=zeros, stdout=subprocess.PIPE) as writer,
    ):
        yield writer.stdout


def compiled(command: str, source: str) -> Binary:
    Path("source.c").write_text(source)
    run(*command.split(), "source.c", "-o", "app")
    return Binary(Path("app").absolute())


@pytest.mark.quick
def test_profiles_in_one_run(profgen, leaves, visits):
    more = [word for n in range(999) for word in ("--next", "--format=text", "-o", f"{n}.prof")]
    assert profgen.text(leaves, *more) == Path("998.prof").read_text()
    assert "more than 1000 profiles" in profgen.fails(leaves, *more, "--next", status=USAGE)


def test_parentheses_in_a_filter(profgen, visits):
    def nested(depth):
        return f"--filter={'(' * depth}fd==1{')' * depth}"

    assert "not a tracepoint" in profgen.refuses("--format=folded", nested(30))
    for depth in 31, 50_000:
        assert "more than 30" in profgen.refuses("--format=folded", nested(depth), status=USAGE)


@pytest.mark.quick
def test_links_to_an_output(profgen, leaves, visits):
    for link in range(41):
        Path(f"link{link + 1}").symlink_to(f"link{link}")
    profgen.succeeds("--binary", leaves, "--format=text", "-o", "link40")
    assert heads(Path("link0").read_text()) == {"alpha": 3, "beta": 2}
    assert "symbolic links" in profgen.fails(leaves, "--next", "-o", "link41")


def test_open_files(profgen, leaves):
    thread = start(leaves)
    for index in range(1, 101):
        copy = Path(f"lib{index}.so").absolute()
        other_id = index.to_bytes(len(leaves.build_id) // 2, "big")
        copy.write_bytes(leaves.path.read_bytes().replace(bytes.fromhex(leaves.build_id), other_id))
        bias = thread.program.bias + (index << 32)
        thread.mmap(copy, bias, 1 << 20)
        thread.sample(bias + leaves.functions["alpha"].start)
    thread.recording.write()
    profgen.succeeds("-o", "saved.counts")
    for way in (), ("merge", "saved.counts"):
        command = (profgen.build.driver, *way, "--format=folded", "--weight=samples")
        assert profgen.command("prlimit", "--nofile=50:400", *command).stdout == b"app;alpha 100\n"
        assert "ulimit -Hn" in profgen.command_fails("prlimit", "--nofile=50", *command)


def test_a_line_of_a_list(profgen, endless_line):
    errors = profgen.refuses("merge", "--input-files=-", stdin=endless_line)
    assert "line 1: " in errors
    assert "8192 bytes" in errors


def test_a_line_of_an_unsymbolized_profile(profgen, leaves, endless_line):
    errors = profgen.fails(leaves, "--unsymbolized-profile=/dev/stdin", stdin=endless_line)
    assert "over 1048576 bytes" in errors


def test_callers_in_an_unsymbolized_context(profgen, leaves):
    alpha = leaves.functions["alpha"].start
    counts = f"1\n{alpha:x}-{alpha:x}:1\n0\n"
    options = ("--unsymbolized-profile=raw", "--use-offset=0")
    Path("raw").write_text(f"[{'main:1 @ ' * 4096}alpha]\n{counts}")
    assert "alpha" in profgen.text(leaves, *options)
    Path("raw").write_text(f"[{'main:1 @ ' * 4097}alpha]\n{counts}")
    assert "over 4096 callers" in profgen.fails(leaves, *options)


def nested_blocks(depth: int) -> Binary:
    blocks = "".join(f"{{ volatile int v{n} = {n};\n" for n in range(depth))
    return compiled("gcc -g", f"int main(void) {{\n{blocks}{'}' * depth}\nreturn 0; }}\n")


def nested_calls(depth: int) -> Binary:
    inline = "static inline __attribute__((always_inline)) void"
    calls = "".join(f"{inline} f{n + 1}(void) {{ f{n}(); }}\n" for n in range(depth - 1))
    first = f"volatile int sink;\n{inline} f0(void) {{ sink++; }}\n"
    return compiled(CLANG, f"{first}{calls}int main(void) {{ f{depth - 1}(); return 0; }}\n")


@pytest.mark.parametrize(
    ("nested", "formats"),
    [(nested_blocks, ["text"]), (nested_calls, ["text", "extbinary", *VIEWS])],
)
def test_nesting_of_debug_info(profgen, nested, formats):
    def record(depth):
        binary, recording = nested(depth), Recording()
        recording.start(binary).visit("main")
        recording.write()
        return binary

    binary = record(1998)
    for name in formats:
        assert profgen.succeeds("--binary", binary, f"--format={name}", "-o", "-").stdout
    assert "more than 2000 deep" in profgen.fails(record(2001))


def test_nesting_of_pseudo_probes(profgen, make):
    binary = Binary(Path(shutil.copy(make(f"{CLANG} {PROBES} leaves.c"), "app")).absolute())
    no_probes_and_one_child = bytes(8) + number(0) + number(1)
    Path("probes").write_bytes((no_probes_and_one_child + number(1)) * 1_000_000)
    run("objcopy", "--update-section=.pseudo_probe=probes", binary)
    wander(binary).write()
    assert "more than 2000 deep" in profgen.fails(binary)


def test_inflation_of_a_debug_section(profgen, make):
    binary = Binary(
        Path(shutil.copy(make(f"{CLANG} -gz=zlib mix.c mix_table.c"), "app")).absolute()
    )
    wander(binary).write()
    sections = run("readelf", "-SW", binary).stdout
    header = int(re.search(r"\.debug_info +PROGBITS +\w+ (\w+) .* C ", sections)[1], 16)
    claim = bytearray(binary.path.read_bytes())
    struct.pack_into("<Q", claim, header + 8, 1 << 30)
    binary.path.write_bytes(claim)
    assert "corrupt" in profgen.fails(binary)


def test_size_of_a_module(profgen, visits):
    source = 'char info[1] __attribute__((section(".modinfo"))) = {1}, huge[1 << 30];\n'
    module = compiled("gcc -g -c", source)
    assert "1 GiB" in profgen.fails(module.path.rename("huge.ko"))


def doubling(times: int) -> str:
    """A template whose every argument is a pair of the one before."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return "_Z1fI1aIiiE" + "".join(f"S0_IS{d}_S{d}_E" for d in digits[1 : times + 1]) + "Evv"


@pytest.mark.parametrize(
    ("within", "beyond"),
    [
        (f"_Z16376{'x' * 16376}v", f"_Z16377{'x' * 16377}v"),
        (f"_Z1fI{'P' * 1000}iEvv", f"_Z1fI{'P' * 16370}iEvv"),
        (doubling(12), doubling(35)),
    ],
    ids=["long", "deep", "doubling"],
)
def test_a_name_beyond_demangling_stays_mangled(profgen, within, beyond):
    source = (
        f'void f{n}(void) __asm__("{s}"); void f{n}(void) {{}}\n'
        for n, s in enumerate([within, beyond])
    )
    thread = start(compiled("gcc -shared", "".join(source)))
    thread.sample(thread.program.address(within))
    thread.sample(thread.program.address(beyond), times=2)
    thread.recording.write()
    names = {count: stack.removeprefix("app;") for stack, count in folded(profgen).items()}
    assert not names[1].startswith("_Z")
    assert names[2] == beyond


def test_the_deepest_stack_that_a_sample_holds(profgen, make):
    thread = start(make(f"{CLANG} -O0 calls.c"))
    thread.sample(thread.program.address("leaf"), callers=[after_call(thread, "main")] * 8180)
    thread.recording.write()
    assert folded(profgen) == {f"app;{'main;' * 8180}leaf": 1}
    assert "leaf:" in profgen.text(thread.program.binary)


def context_lengths(text: str, leaf: str) -> set[int]:
    contexts = re.findall(rf"^\[.*\b{leaf}\]", text, re.MULTILINE)
    return {context.count(" @ ") + 1 for context in contexts}


@pytest.mark.parametrize("callers", [4095, 4096, 4097])
def test_callers_in_a_context(profgen, make, callers):
    thread = start(make(f"{CLANG} -O0 calls.c"), lbr=True)
    body = [thread.program.bias + insn.address for insn in thread.program.binary.body("leaf")]
    loop = [(body[3], body[2])] * 2
    thread.sample(body[2], loop, callers=[after_call(thread, "main")] * callers)
    thread.recording.write()
    text = profgen.text(thread.program.binary, "--skip-symbolization", "--compress-recursion=0")
    assert context_lengths(text, "leaf") == {min(callers, 4096) + 1}


@pytest.mark.parametrize(("jumps", "frames"), [(1024, 1026), (1025, 2)])
def test_a_chain_of_tail_calls(profgen, jumps, frames):
    function = "__attribute__((noinline)) void"
    source = f"volatile int sink;\n{function} f0(void) {{ {'sink++; ' * 8}}}\n"
    source += "".join(f"{function} f{n + 1}(void) {{ sink++; f{n}(); }}\n" for n in range(jumps))
    binary = compiled(f"{CLANG} {PROBES}", f"{source}int main(void) {{ f{jumps}(); return 0; }}\n")
    thread = start(binary, lbr=True)
    at, bias = thread.program.address, thread.program.bias
    callers = ["main", *(f"f{n}" for n in range(jumps, 0, -1))]
    exits = [next(i for i in binary.body(f) if i.is_branch).address + bias for f in callers]
    chain = list(zip(exits, map(at, [*callers[1:], "f0"]), strict=True))
    inside = [bias + insn.address for insn in binary.body("f0")]
    loop = (inside[3], inside[2])
    for branch in chain:
        thread.sample(inside[2], [loop, branch])
    thread.sample(inside[2], [loop, chain[-1]], callers=[after_call(thread, "main")])
    thread.recording.write()
    every_context = ("--csspgo-preinliner=0", "--gen-cs-nested-profile=0")
    text = profgen.text(binary, *every_context, "--csprof-merge-cold-context=0")
    assert max(context_lengths(text, "f0")) == frames


def test_a_count_for_gcc(profgen, make):
    binary, recording = make(f"{GCC} leaves.c"), Recording()
    recording.start(binary).visit("alpha")
    recording.write()
    profgen.succeeds("-o", "once.counts")

    def profile(weight: int) -> bytes:
        merge = ("merge", f"--weighted-input={weight},once.counts", "--binary", binary)
        return profgen.succeeds(*merge, "--format=gcc", "-o", "-").stdout

    assert struct.pack("<Q", 2**52 - 1) in profile(2**52 - 1)
    assert struct.pack("<Q", 2**52) in profile(2**52)
    assert profile(2**55) == profile(2**52)


@pytest.mark.parametrize("earlier", [63, 64])
def test_namesakes_that_may_own_a_cold_part(profgen, earlier):
    def function(name: str, body: str) -> str:
        return f".type {name}, @function\n{name}: {body}\n.size {name}, . - {name}\n"

    Path("namesake.s").write_text(function("f", "ret"))
    Path("owner.s").write_text(function("f", "jz f.cold; ret") + function("f.cold", "nop; ret"))
    run("gcc", "-c", "namesake.s", "owner.s")
    run("gcc", "-shared", "-nostdlib", *["namesake.o"] * earlier, "owner.o", "-o", "app")
    binary = Binary(Path("app").absolute())
    thread = start(binary, "instructions:upp")
    thread.sample(thread.program.address("f.cold"), times=50)
    thread.recording.write()
    ranges = profgen.text(binary, "--skip-symbolization", "--use-offset=0")
    first = min(int(address, 16) for address in re.findall(r"^ *(\w+)-\w+:", ranges, re.MULTILINE))
    entered_through_its_owner = first < binary.functions["f.cold"].start
    assert entered_through_its_owner == (earlier < 64)


def test_folded_stacks_may_be_larger_than_memory(profgen):
    name = "x" * 10_000
    thread = start(compiled("gcc -shared", f"void {name}(void) {{}}\n"))
    entry = thread.program.address(name)
    for depth in range(200):
        thread.sample(entry, callers=[entry + 1] * depth)
    thread.recording.write()
    profgen.succeeds("-o", "out.folded")
    assert Path("out.folded").stat().st_size > 1.4 * MEMORY_CAP
    Path("out.folded").unlink()


def chained_counts(frames: int, entries: int) -> str:
    """A counts file of one sample, with so many callers and so many branches before it."""
    code = place(1, 0x1000)
    tables = [
        (OBJECTS, [[3, 0, 0, 0, 0, b"", 1, [b"//anon"]]]),
        (FRAMES, [[caller, code, 1] for caller in range(frames)]),
        (PATHS, [[newer, 0 if newer else code, 0, 0] for newer in range(entries)]),
        (COMMANDS, [[b"app"]]),
        (EVENT, [[b"cycles", 0, 1, 0, 3, 1, 0, 0, 0, 0, 0, 0]]),
        (SHARES, [[1, 1, 0]]),
        (SAMPLES, [[code, 0, entries, frames, 0, 1, 1, 0]]),
    ]
    Path("chained.counts").write_bytes(seal(encode(tables)))
    return "chained.counts"


def test_chains_in_a_counts_file(profgen):
    longest = chained_counts(32768, 16)
    (stack,) = folded(profgen, "merge", longest)
    assert stack.count(";") == 32769
    for name in VIEWS:
        assert profgen.succeeds("merge", longest, f"--format={name}", "-o", "-").stdout
    for beyond in (32769, 16), (32768, 17):
        assert "too long" in profgen.refuses("merge", chained_counts(*beyond), "--format=folded")


def test_inflation_of_a_counts_file(profgen):
    for bomb in seal(bytes(MEMORY_CAP), level=1), seal(b"small", size=2**60):
        Path("bomb.counts").write_bytes(bomb)
        assert "cannot have the size" in profgen.refuses("merge", "bomb.counts", "--format=folded")

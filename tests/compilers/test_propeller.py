# SPDX-License-Identifier: GPL-2.0-only
"""Clusters and symbol orders, with clang and lld as their judges."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.kernel import CODE, LINK, Boot, build_module, code_sections, loaded_span
from support.product import USAGE
from support.programs import GCC, MIX, SHAPES, SOURCES
from support.recording import Recording, simulate

CLANG = "clang-22 -O2 -ffunction-sections -fuse-ld=lld"
MAP = "-fbasic-block-address-map"
CLUSTERS, ORDER = ("--format=propeller", "-o", "cc.txt"), ("--format=symbol-order", "-o", "ld.txt")
USE = "-fbasic-block-sections=list=cc.txt -Wl,--symbol-ordering-file=ld.txt"
STACKS, PLAIN, SPE = "--taken 31", "--instructions 53 --no-lbr", "--spe 13"


@pytest.fixture(autouse=True)
def libraries(monkeypatch):
    monkeypatch.setenv("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu")


def write_both(profgen, binary) -> str:
    return profgen.succeeds("--binary", binary, *CLUSTERS, "--next", *ORDER).stderr


def rebuild(command: str, output: str = "faster") -> Binary:
    words = (SOURCES / w if (SOURCES / w).is_file() else w for w in command.split())
    said = run(*words, "-o", output).stderr
    assert not re.search("no such symbol|duplicate|basic.block", said), said
    return Binary(Path(output).absolute())


def clusters() -> dict[str, list[int]]:
    rows = re.findall(r"^f (\S+).*\nc (.*)", Path("cc.txt").read_text(), re.MULTILINE)
    return {name: [int(block) for block in blocks.split()] for name, blocks in rows}


def first_ranges(binary) -> dict[str, list[int]]:
    """The blocks of each function's hot part, as llvm-readobj finds them."""
    text = run("llvm-readobj-22", "--bb-addr-map", "--elf-output-style=JSON", binary).stdout
    functions = (item["Function"] for item in json.loads(text)[0]["BBAddrMap"])
    return {f["Name"]: [b["ID"] for b in f["BB Ranges"][0]["BB Entries"]] for f in functions}


def taken_branches(binary) -> int:
    simulate("taken.data", "--taken 31 --no-lbr", binary)
    places = run("perf", "script", "-i", "taken.data", "-F", "ip,dso").stdout
    return places.count(str(binary))


@pytest.mark.parametrize(
    ("compiler", "sources", "arch", "recording"),
    [
        *((CLANG, MIX, "x86_64", recording) for recording in (STACKS, PLAIN, SPE)),
        (CLANG.replace("22", "19"), MIX, "x86_64", STACKS),
        (f"{CLANG} -fpseudo-probe-for-profiling --driver-mode=g++", SHAPES, "x86_64", STACKS),
        (f"{CLANG} --target=aarch64-linux-gnu", MIX, "aarch64", SPE),
        (f"{CLANG} --driver-mode=g++", SHAPES, "x86_64", STACKS),
    ],
)
def test_the_rebuilt_program_has_our_layout(profgen, make, compiler, sources, arch, recording):
    binary = make(f"{compiler} {MAP} {sources}")
    simulate("perf.data", f"--arch {arch} {recording}", binary)
    write_both(profgen, binary)
    faster = rebuild(f"{compiler} {MAP} {USE} {sources}")

    assert run(f"qemu-{arch}", faster).stdout == run(f"qemu-{arch}", binary).stdout != ""
    wanted, found = clusters(), first_ranges(faster)
    # AArch64 keeps the targets of jump tables in the hot part too.
    assert wanted == {name: found[name][: len(blocks)] for name, blocks in wanted.items()}
    assert any(blocks != first_ranges(binary)[name] for name, blocks in wanted.items())
    order = [
        name for name in Path("ld.txt").read_text().split() if name.removesuffix(".cold") in wanted
    ]
    addresses = [faster.functions[name].start for name in order]
    assert addresses == sorted(addresses) and set(wanted) <= set(order)


@pytest.mark.parametrize("recording", [STACKS, PLAIN, SPE])
def test_the_hot_path_falls_through(profgen, make, recording):
    binary = make(f"{CLANG} {MAP} misjudged.c")
    simulate("perf.data", recording, binary)
    write_both(profgen, binary)

    assert taken_branches(rebuild(f"{CLANG} {USE} misjudged.c")) < taken_branches(binary) / 2


@pytest.mark.parametrize("recording", [STACKS, PLAIN])
def test_hashes_carry_a_layout_over_to_changed_code(profgen, make, recording):
    binary = make(f"{CLANG} {MAP} -mllvm -emit-bb-hash misjudged.c")
    simulate("perf.data", recording, binary)
    write_both(profgen, binary)
    changed = f"{CLANG} -DCHANGED misjudged.c"
    before = taken_branches(rebuild(changed, "changed"))
    by_number = rebuild(f"{changed} {USE}", "by-number")
    by_hash = rebuild(f"{changed} {USE} -mllvm -basic-block-section-match-infer", "by-hash")

    assert run(by_hash).stdout == run(binary).stdout != ""
    assert taken_branches(by_hash) < before / 2 < taken_branches(by_number)


def test_two_jumps_to_one_block_are_one_edge(profgen, make):
    Path("unequal.c").write_text(
        'volatile double cells[] = { 1, 2, __builtin_nan("") }, sum;\n'
        "int main(void) { for (int i = 0; i < 30000; i++)\n"
        "if (__builtin_expect(cells[i % 3] != 1, 0)) sum += 3; else sum *= 2; }\n"
    )
    binary = make(f"{CLANG} {MAP} -mllvm -emit-bb-hash {Path('unequal.c').absolute()}")
    simulate("perf.data", STACKS, binary)
    write_both(profgen, binary)

    assert "jp " in run("objdump", "-d", binary).stdout
    (blocks,) = re.findall(r"^g (.*)", Path("cc.txt").read_text(), re.MULTILINE)
    for block in blocks.split():
        successors = re.findall(r",(\d+):", block)
        assert len(successors) == len(set(successors))


def test_thin_lto(profgen, make):
    lto = f"{CLANG} -flto=thin {MIX}"
    binary = make(f"{lto} -Wl,--lto-basic-block-address-map")
    simulate("perf.data", STACKS, binary)
    write_both(profgen, binary)
    faster = rebuild(
        f"{lto} -Wl,--lto-basic-block-address-map,--lto-basic-block-sections=cc.txt"
        ",--symbol-ordering-file=ld.txt"
    )

    assert clusters().items() <= first_ranges(faster).items()
    assert run(faster).stdout == run(binary).stdout


@pytest.mark.parametrize(
    "features",
    ["-mllvm -emit-bb-hash", "-mllvm -pgo-analysis-map=func-entry-count,bb-freq,br-prob"],
)
def test_other_features_of_the_map_change_nothing(profgen, make, features):
    found = []
    for flags in ("", features):
        # The code is the same, so with no build ID one recording serves for both.
        binary = make(f"{CLANG} {MAP} {flags} -Wl,--build-id=none {MIX}")
        if not flags:
            simulate("perf.data", STACKS, binary)
        write_both(profgen, binary)
        found.append(clusters())
    assert found[0] == found[1]


@pytest.mark.quick
def test_a_second_round_keeps_the_hot_blocks(profgen, make):
    binary = make(f"{CLANG} {MAP} {MIX}")
    simulate("perf.data", STACKS, binary)
    write_both(profgen, binary)
    first = clusters()["interpret"]
    faster = rebuild(f"{CLANG} {MAP} {USE} {MIX}")
    simulate("perf.data", STACKS, faster)
    write_both(profgen, faster)

    assert set(clusters()["interpret"]) == set(first)


def test_the_kernel(profgen, make):
    command = f"{CLANG} {MAP} {CODE} {LINK}"
    vmlinux = make(command, "vmlinux")
    Boot(vmlinux).work().write()
    write_both(profgen, vmlinux)
    faster = rebuild(f"{command} -fbasic-block-sections=list=cc.txt")

    assert {"first", "caller"} <= set(clusters())
    assert clusters().items() <= first_ranges(faster).items()


def test_a_module(profgen, make):
    module = build_module(make, f"clang-22 -O2 {MAP}")
    boot = Boot(make(f"{CLANG} {CODE} {LINK}", "vmlinux"))
    boot.load(module)
    boot.visit(*loaded_span(module, "rare", code_sections(module, ".init")))
    boot.write()
    write_both(profgen, module)

    assert clusters() == {"rare": [0]}


def test_any_binary_has_a_symbol_order_but_clusters_need_the_map(profgen, make):
    command = f"{GCC} -g0 -ffunction-sections -B/usr/lib/llvm-22/bin -fuse-ld=lld {MIX}"
    binary = make(command)
    simulate("perf.data", PLAIN, binary)
    profgen.succeeds(*ORDER)
    order = Path("ld.txt").read_text().split()
    faster = rebuild(f"{command} -Wl,--symbol-ordering-file=ld.txt")

    def placed(program: Binary) -> list[str]:
        return sorted(order, key=lambda name: program.functions[name].start)

    # The start-up files have one section for all their functions.
    order = [name for name in order if name in binary.functions and name != "_start"]
    assert placed(faster) == order != placed(binary)
    assert "interpret" in order
    refusal = (profgen.build.driver, "--format=propeller", "-o", profgen.OUTPUT)
    assert MAP in profgen.command_fails(*refusal)
    assert "cannot apply" in profgen.command_fails(*refusal, "--leading-ip-only", status=USAGE)


@pytest.mark.parametrize(("name", "words"), [("alpha", "the same name"), ("b#a\nf", "no symbol")])
def test_a_name_that_would_mislead_is_left_out(profgen, make, name, words):
    binary = make(f"{CLANG} {MAP} leaves.c")
    recording = Recording()
    shutil.copy(binary, "app")
    thread = recording.start(Binary(Path("app").absolute()))
    thread.visit("beta", times=9)
    thread.visit("delta", times=9)
    recording.write()
    run("llvm-objcopy-22", f"--redefine-sym=beta={name}", "app")

    said = write_both(profgen, "app")
    assert re.search(rf"1 function, with \d\d\.\d% .* left out: .*{words}.*\n +\d", said)
    assert name.replace("\n", r"\x0a") in said
    assert Path("cc.txt").read_text() == "v1\nf delta\nc 0\n"


@pytest.mark.parametrize(
    ("contents", "words"), [(b"\x09\0\0", "version 9"), (b"\x05\0", "corrupt")]
)
def test_a_map_that_cannot_be_read(profgen, make, contents, words):
    binary = make(f"clang-22 -O2 {MAP} {MIX}")
    simulate("perf.data", STACKS, binary)
    Path("map").write_bytes(contents)
    run("llvm-objcopy-22", "--update-section=.llvm_bb_addr_map=map", binary, "app")

    command = (profgen.build.driver, "--binary=app", "--format=propeller", "-o", profgen.OUTPUT)
    assert words in profgen.command_fails(*command)


def test_a_map_from_clang_14(profgen, make):
    """Its section has a type of its own."""
    binary = make(f"clang-22 -O2 {MAP} {MIX}")
    simulate("perf.data", STACKS, binary)
    run("llvm-objcopy-22", "--set-section-type=.llvm_bb_addr_map=0x6fff4c08", binary, "app")

    command = (profgen.build.driver, "--binary=app", "--format=propeller", "-o", profgen.OUTPUT)
    assert "is from clang 14" in profgen.command_fails(*command)
    assert b"interpret\n" in profgen.succeeds("--binary=app", "--format=symbol-order").stdout


NAMESAKE = """
static volatile int sink;
static __attribute__((noinline)) void step(int n) { if (n %s 0) sink += n; else sink = sink / 3; }
void %s(void) { for (int n = 1; n < 9000; n++) step(n + sink %% 2 * sink %% 2); }
"""


@pytest.mark.parametrize("compiler", [CLANG, f"{CLANG} -gsplit-dwarf", CLANG.replace("22", "19")])
def test_static_functions_of_one_name_each_get_their_cluster(profgen, compiler):
    Path("sub").mkdir()
    Path("one.c").write_text(NAMESAKE % (">", "one"))
    Path("sub/one.c").write_text(NAMESAKE % ("<", "two"))
    Path("main.c").write_text("void one(void), two(void); int main() { one(); two(); }")

    def build(flags: str, output: str) -> Binary:
        for number, source in enumerate(["./one.c", "sub/one.c", "main.c"]):
            run(*f"{compiler} -g {MAP} {flags} -c {source} -o {output}{number}.o".split())
        return rebuild(f"{compiler} {output}0.o {output}1.o {output}2.o", output)

    simulate("perf.data", STACKS, build("", "app"))
    assert "left out: another" not in write_both(profgen, "app")
    rows = re.findall(r"^m (?:\./)?(.*)\nf step\nc (.*)", Path("cc.txt").read_text(), re.MULTILINE)
    wanted = {file: [int(block) for block in blocks.split()] for file, blocks in rows}
    build("-fbasic-block-sections=list=cc.txt", "faster")

    found = {"one.c": first_ranges("faster0.o"), "sub/one.c": first_ranges("faster1.o")}
    assert wanted == {file: ranges["step"] for file, ranges in found.items()}
    assert wanted["one.c"] != wanted["sub/one.c"]

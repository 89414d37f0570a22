# SPDX-License-Identifier: GPL-2.0-only
"""Profiles of vmlinux and of modules, wherever a boot put them."""

import gzip
import re
import shutil
from pathlib import Path

import pytest

from support import peers
from support.binary import Binary
from support.commands import run
from support.kernel import (
    CODE,
    KERNEL,
    LINK,
    MODULE_AT,
    OUTSIDE,
    SLIDE,
    TEXT,
    Boot,
    build_module,
    code_sections,
    loaded_span,
)
from support.product import SHIM, USAGE
from support.programs import CLANG, GCC, marked_line

PATCHED = "-DPATCHED -pg -mfentry -mrecord-mcount"


@pytest.fixture
def vmlinux(make) -> Binary:
    return make(f"{CLANG} {CODE} {LINK}", "vmlinux")


@pytest.fixture
def module(make) -> Binary:
    return build_module(make)


def totals(profile: str) -> dict[str, int]:
    return {name: int(total) for name, total in re.findall(r"^(\w+):(\d+):", profile, re.MULTILINE)}


@pytest.mark.parametrize("options", [(), ("--skip-symbolization",)])
def test_randomised_kernel_equals_llvm_profgen(profgen, vmlinux, options):
    Boot(vmlinux).work().write()
    expected = peers.expected(vmlinux, "--kernel", *options)
    assert options or set(totals(expected)) == {"first", "second", "rare", "caller"}
    assert profgen.text(vmlinux, "--kernel", *options) == expected
    assert profgen.text(vmlinux, *options) == expected


@pytest.mark.parametrize("options", [("--format=extbinary",), ("--format=stacks",)])
def test_two_boots_give_the_same_bytes(profgen, vmlinux, module, options):
    outputs = []
    for slide in 0, SLIDE:
        boot = Boot(vmlinux, slide)
        boot.load(module, MODULE_AT + slide // 256)
        boot.work().sample(MODULE_AT + slide // 256 + 1)
        boot.write()
        profgen.succeeds("--kernel", "--binary", vmlinux, *options, "-o", "out")
        outputs.append(Path("out").read_bytes())
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("symbol", ["_stext", ""])
def test_other_names_of_the_kernel_mapping(profgen, vmlinux, symbol):
    Boot(vmlinux).work().write()
    expected = profgen.text(vmlinux)
    Boot(vmlinux, symbol=symbol).work().write()
    assert profgen.text(vmlinux) == expected


@pytest.mark.parametrize("perf_has_files", [False, True])
@pytest.mark.parametrize("of_module", [False, True])
def test_every_way_in_agrees(profgen, vmlinux, module, home, perf_has_files, of_module):
    boot = Boot(vmlinux)
    boot.load(module)
    boot.work().visit(*loaded_span(module, "rare", code_sections(module, ".init")))
    boot.write()
    binary = module if of_module else vmlinux
    expected = profgen.text(binary)
    for cached in (vmlinux, module) * perf_has_files:
        entry = home / ".debug/.build-id" / cached.build_id[:2] / cached.build_id[2:]
        entry.mkdir(parents=True)
        shutil.copy(cached, entry / "elf")
    options = ("--kernel", "--binary", binary, "--format=text")
    shim = {"env": {"PATH": f"{SHIM.parent}:/usr/bin:/bin"}}
    for result in (
        profgen.command(*profgen.dlfilter(*options)),
        profgen.command(SHIM, "script", "-s", profgen.build.plugin, "--", *options, **shim),
        profgen.run(*options, feed=boot.stream()),
        profgen.command(*profgen.dlfilter(*options, perf=("-i", "-")), feed=boot.stream()),
    ):
        assert result.stdout.decode() == expected, result.stderr


@pytest.mark.quick
def test_stream_warns_unless_its_mapping_has_a_build_id(profgen, vmlinux):
    options = ("--binary", vmlinux, *profgen.TEXT)
    assert (
        "--buildid-mmap" in profgen.succeeds(*options, feed=Boot(vmlinux).work().stream()).warnings
    )
    boot = Boot(vmlinux, symbol=None)
    boot.map_kernel(KERNEL + "_text", TEXT + SLIDE, 0x10000, TEXT + SLIDE, vmlinux.build_id)
    assert "--buildid-mmap" not in profgen.succeeds(*options, feed=boot.work().stream()).warnings


@pytest.mark.parametrize("place", ["vmlinux", "d/boot/vmlinux-6.1", "d/lib/modules/6.1/vmlinux"])
def test_vmlinux_is_found_by_build_id(profgen, vmlinux, place):
    Boot(vmlinux).work().write()
    options = ("--kernel", "--debug-dir=d", *profgen.TEXT)
    errors = profgen.command_fails(profgen.build.driver, *options)
    assert f"cannot find the kernel's vmlinux (build ID {vmlinux.build_id})" in errors
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(vmlinux, place)
    profgen.succeeds(*options, "--next", "--format=text", "-o", "carried")
    assert Path("carried").read_text() == profgen.text(vmlinux)


@pytest.mark.parametrize(
    ("compiler", "flag", "freed"),
    [
        (CLANG, "mod_unload", (".init",)),
        (CLANG, "SMP", (".init", ".exit")),
        (f"{CLANG} -gdwarf-4 -ffunction-sections", "mod_unload", (".init",)),
        (f"{CLANG} -gsplit-dwarf -fdebug-compilation-dir=/gone", "mod_unload", (".init",)),
        (GCC, "mod_unload", (".init",)),
    ],
)
@pytest.mark.parametrize("packaging", ["whole", "zlib", "zlib-gnu", "split"])
def test_samples_of_a_module_reach_its_lines(
    profgen, make, vmlinux, compiler, flag, freed, packaging
):
    module = build_module(make, compiler, flag)
    boot = Boot(vmlinux)
    boot.load(module)
    boot.work()
    for function, times in ("rare", 5), ("second", 11):
        boot.visit(*loaded_span(module, function, code_sections(module, *freed)), times)
    boot.write()
    options = ["--kernel", "--leading-ip-only"]
    for piece in module.path.parent.glob("*.dwo"):
        shutil.copy(piece, ".")
    if packaging.startswith("zlib"):
        run("objcopy", f"--compress-debug-sections={packaging}", module, "copy.ko")
    elif packaging == "split":
        run("objcopy", "--only-keep-debug", module, "copy.debug")
        run("objcopy", "--strip-debug", module, "copy.ko")
        options.append("--debug-binary=copy.debug")
    profile = profgen.text(module if packaging == "whole" else "copy.ko", *options)
    assert re.search(r"^rare:\d+:\d+\n(?: .*\n)*? 2: 5$", profile, re.MULTILINE), profile
    assert re.search(r"^ 2: store:\d+\n(?:  .*\n)*?  2: 11$", profile, re.MULTILINE), profile
    assert {name for name, total in totals(profile).items() if total} == {"rare", "second"}


def test_calls_within_a_module_have_their_targets(profgen, vmlinux, module):
    """The calls of an object file lead nowhere until they are relocated."""
    loaded_span(module, "caller", code_sections(module, ".init"))
    loaded = Binary(Path("loaded"))
    boot = Boot(vmlinux, lbr=False)
    boot.load(module)
    for instruction in loaded.body("caller") + loaded.body("rare") + loaded.body("second"):
        boot.sample(instruction.address, times=20)
    boot.write()
    profile = profgen.text(module)
    assert re.search(r": \d+ rare:[1-9]", profile) and re.search(r": \d+ second:[1-9]", profile)


def test_views_have_lines_and_inlined_frames(profgen, vmlinux, module):
    boot = Boot(vmlinux)
    boot.load(module)
    boot.sample(boot.span("second")[0], times=2)
    boot.sample(loaded_span(module, "rare", code_sections(module, ".init"))[0])
    boot.write()
    assert b"[my_driver]+0x" in profgen.succeeds("--format=folded").stdout
    Path("d").mkdir()
    shutil.copy(vmlinux, "d")
    options = ("--debug-dir=d", "--binary", module)
    assert re.search(rb"second\S*;store\S* ", profgen.succeeds(*options, "--format=folded").stdout)
    stacks = profgen.succeeds(*options, "--format=stacks").stdout.decode()
    for word in "store", "second", "rare":
        assert f"kernel.c:{marked_line('kernel.c', word)}" in stacks


def test_module_is_found_in_a_debug_package(profgen, vmlinux, module):
    boot = Boot(vmlinux)
    boot.load(module)
    boot.visit(*loaded_span(module, "rare", code_sections(module, ".init")))
    boot.write()
    folder = Path("d/lib/modules/6.1.0/kernel/drivers/net")
    folder.mkdir(parents=True)
    shutil.copy(module, folder)
    run("objcopy", "--strip-debug", module, "my-driver.ko")
    assert profgen.text("my-driver.ko", "--debug-dir=d") == profgen.text(module)
    stacks = profgen.succeeds("--debug-dir=d", "--format=stacks").stdout.decode()
    assert f"kernel.c:{marked_line('kernel.c', 'rare')}" in stacks


def test_folder_has_the_kernel_and_its_hot_modules(profgen, vmlinux, module):
    boot = Boot(vmlinux)
    boot.load(module)
    boot.work().visit(*loaded_span(module, "rare", code_sections(module, ".init")))
    boot.write()
    Path("d/lib/modules/6.1.0").mkdir(parents=True)
    for binary in vmlinux, module:
        shutil.copy(binary, "d/lib/modules/6.1.0")
    profgen.succeeds("--kernel", "--debug-dir=d", "--format=text", "--output-dir=all")
    written = {path.stem: path.read_text() for path in Path("all").iterdir()}
    assert written == {"vmlinux": profgen.text(vmlinux), "my_driver.ko": profgen.text(module)}


def test_bad_records_are_dropped_singly(profgen, vmlinux):
    def profile(spoil):
        boot = Boot(vmlinux)
        (first, first_end), (second, second_end) = boot.span("first"), boot.span("second")
        forward = [(second_end, OUTSIDE), (first_end, second), (OUTSIDE, first)]
        backward = [(first_end, OUTSIDE), (second_end, first), (OUTSIDE, second)]
        for stack in forward, backward:
            boot.sample(first, spoil(stack), times=10)
        boot.write()
        result = profgen.succeeds("--binary", vmlinux, "--skip-symbolization")
        return result.stdout, result.stderr

    clean, account = profile(lambda stack: stack)
    assert "dropped" not in account
    repeated, account = profile(lambda stack: [stack[0], stack[1], *stack[1:]])
    assert repeated == clean
    assert "20 branch records dropped: a copy of the next one" in account
    # An entry left from an earlier run costs the range that it would start.
    stale, account = profile(lambda stack: [*stack, (OUTSIDE, stack[0][0] + 0x4000)])
    assert stale == clean
    # Boot-time patching made a shorter call, which returns into the middle of the file's.
    patched, account = profile(lambda s: [s[0], s[1], (OUTSIDE, s[2][1] + 2)])
    assert patched.splitlines()[0] == b"2"
    assert "20 of 40 ranges dropped: 0 run backwards, 20 end inside an instruction" in account


def test_a_repeated_record_gives_bolt_no_range(profgen, vmlinux):
    boot = Boot(vmlinux)
    jump = (boot.span("first")[1], boot.span("second")[0])
    boot.sample(jump[1], [jump, jump])
    boot.write()
    result = profgen.succeeds("--binary", vmlinux, "--format=bolt")
    assert "1 ranges dropped: they run backwards" in result.stderr


def test_ranges_run_through_calls_and_jumps_that_the_kernel_removes(profgen, make):
    vmlinux = make(f"{GCC} {CODE} {PATCHED} {LINK}", "vmlinux")
    module = build_module(make, f"{GCC} {PATCHED}")
    boot = Boot(vmlinux)
    boot.load(module)
    for function in "first", "keyed", "caller":
        boot.visit(*boot.span(function))
        boot.visit(*loaded_span(module, function, code_sections(module, ".init")))
    boot.write()
    for binary in vmlinux, module:
        result = profgen.succeeds("--binary", binary, "--format=text")
        counted = {name for name, total in totals(result.stdout.decode()).items() if total}
        assert counted - {"caller"} == {"first", "keyed"}
        assert "1 of 3 ranges dropped" in result.stderr


@pytest.mark.parametrize("restricted", [False, True])
def test_kernel_without_a_mapping(profgen, vmlinux, restricted):
    boot = Boot(vmlinux, symbol=None)
    if restricted:
        boot.map_kernel(KERNEL + "_text", 0, 2**64 - 1)
    boot.work().write()
    assert "no mapping says where it was loaded" in profgen.fails(vmlinux, "--kernel")


def test_wrong_build(profgen, make, vmlinux, module):
    boot = Boot(vmlinux)
    boot.load(module)
    boot.work().sample(MODULE_AT)
    boot.write()
    other = make(f"{GCC} {CODE} {LINK}", "other-kernel")
    for wrong, right in (other, vmlinux), (build_module(make, GCC), module):
        errors = profgen.fails(wrong, "--kernel")
        assert wrong.build_id in errors and right.build_id in errors


def test_wrong_kinds_of_file(profgen, vmlinux, module, leaves, visits):
    assert "neither a vmlinux nor a module" in profgen.fails(leaves, "--kernel", status=USAGE)
    assert "has no samples" in profgen.fails(vmlinux)
    assert "the kernel has no samples" in profgen.command_fails(
        profgen.build.driver, "--kernel", *profgen.TEXT
    )
    Path("driver.ko.gz").write_bytes(gzip.compress(module.path.read_bytes()))
    assert "compressed module; unpack it" in profgen.fails("driver.ko.gz", "--kernel")
    Path("vmlinuz-6.1").write_bytes(b"MZ" + bytes(600))
    assert "boot image" in profgen.fails("vmlinuz-6.1", "--kernel")


def test_relocation_outside_its_section(profgen, vmlinux, module):
    Boot(vmlinux).work().write()
    sections = run("readelf", "-SW", module).stdout
    at = int(re.search(r"\.rela\.text +RELA +\w+ (\w+)", sections)[1], 16)
    damaged = bytearray(module.path.read_bytes())
    damaged[at : at + 8] = (2**64 - 2).to_bytes(8, "little")
    Path("damaged.ko").write_bytes(damaged)
    assert "is corrupt" in profgen.fails("damaged.ko")

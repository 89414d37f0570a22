# SPDX-License-Identifier: GPL-2.0-only
"""Code that is not where, or what, the recording says: other roots, caches, moved text and JITs."""

import lzma
import shutil
import time
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.product import USAGE, WRAPPER
from support.programs import CLANG, MIX, marked_line
from support.recording import MISC_KERNEL, PAGE, Recording, Thread, record
from support.views import folded, perf_report, report, start, view

STAGES = "gcc -O1 -g stages.c"


def run_from(folder: str, binary: Binary, name: str = "app") -> Binary:
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Binary(Path(shutil.copy(binary, f"{folder}/{name}")).absolute())


@pytest.mark.parametrize("link", ["", "-Wl,--build-id=none"])
def test_a_containers_root_under_another_folder(profgen, make, leaves, link):
    binary = run_from("bin", make(f"{STAGES} {link}"))
    record(binary, options="--no-buildid-cache")
    wanted = report(profgen, "--skid=none", "--group-by=line").rows
    profile = profgen.text(binary)
    inside = Path(f"my root{binary.path}")
    debug = Path(f"my root/usr/lib/debug{binary.path}.debug")
    for path in inside, debug:
        path.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", binary, debug)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", binary, inside)
    shutil.copy(leaves, binary)

    def own(rows):
        return {key: share for key, share in rows.items() if key[1] == "app"}

    assert own(report(profgen, "--skid=none", "--group-by=line", "--symfs=my root").rows) == own(
        wanted
    )
    (theirs,) = perf_report("--symfs=my root").values()
    assert own(report(profgen, "--skid=none", "--symfs=my root/").rows) == own(theirs.rows)
    assert profgen.text(inside, "--symfs=my root") == profile
    profgen.succeeds("--symfs=my root", "-o", "a.counts")
    assert "parse" in view(profgen, "merge", "a.counts")


@pytest.mark.parametrize("option", ["--symfs", "--kallsyms"])
def test_a_place_that_does_not_exist(profgen, visits, option):
    assert f"check {option}" in profgen.run(f"{option}=absent").errors


def test_another_hosts_kallsyms(profgen):
    text = 0xFFFF_FFFF_A000_0000
    recording = Recording("cycles", lbr=False)
    recording.map_kernel("[kernel.kallsyms]_text", text, 1 << 20, text, "ab" * 20)
    Thread(recording, 0, 0).sample(text + 0x1010, mode=MISC_KERNEL)
    names = {0: "_text", 0x1000: "only_there", 0x2000: "_etext"}
    Path("symbols").write_text("".join(f"{text + at:x} T {name}\n" for at, name in names.items()))
    said = profgen.succeeds("--kallsyms=symbols", feed=recording.stream())

    assert b"[k] only_there" in said.stdout and "no names" not in said.stderr


@pytest.mark.parametrize("how", ["option", "variable"])
def test_a_cache_of_build_ids_elsewhere(profgen, make, how):
    binary, cache = run_from("bin", make(STAGES)), Path("my cache").absolute()
    run("perf", "--buildid-dir", cache, "record", "-qo", "perf.data", "-e", "cpu-clock:u", binary)
    binary.path.unlink()
    env = profgen.environment | {"PERF_PROFGEN_DRIVER": str(profgen.build.driver)}
    env["PATH"] += f":{WRAPPER.parent}"
    if how == "option":
        result = profgen.command("perf", "--buildid-dir", cache, "profgen", env=env)
    else:
        result = profgen.run(env=env | {"PERF_BUILDID_DIR": str(cache)})

    assert b"[.] parse" in result.stdout and "parse" not in view(profgen)


@pytest.mark.quick
def test_a_view_takes_several_binaries(profgen, leaves, mix):
    recording = Recording("cycles", lbr=False)
    for binary, name, function in (leaves, "one", "alpha"), (mix, "two", "interpret"):
        recording.start(run_from("bin", binary, name), comm=name).visit(function)
    recording.write()
    Path("bin").rename("moved")
    both = ("--binary=moved/one", "--binary=moved/two")

    assert {stack.split(";")[1] for stack in folded(profgen, *both)} == {"alpha", "interpret"}
    assert "has no samples" in profgen.run(*both, "--binary=/bin/sh").errors
    refused = profgen.run(*both, "--next", "-o", "out.prof")
    assert refused.status == USAGE and "is for one" in refused.errors


@pytest.mark.quick
def test_recordings_add_up(profgen, leaves):
    for name, times in ("a", 2), ("b", 3):
        thread = Recording().start(leaves)
        thread.visit("alpha", times)
        thread.visit("beta")
        thread.recording.write(name)
    profgen.succeeds("-i", "b", "-o", "b.counts")

    for other in "b", "b.counts":
        assert folded(profgen, "-i", "a", "-i", other) == {"app;alpha": 5, "app;beta": 2}
    profgen.succeeds("-i", "a", "-o", "a.counts")
    merged = profgen.succeeds("merge", "a.counts", "b.counts", "--format=text").stdout
    assert profgen.succeeds("-i", "a", "-i", "b", "--format=text").stdout == merged
    assert "cannot read absent" in profgen.fails(leaves, "-i", "a", "-i", "absent")
    assert profgen.run("-i", "a", "-i", "b.counts", "-o", "b.counts").status == USAGE
    assert "one recording" in profgen.run("-i", "a", "-i", "b", "--group-by=thread").errors


@pytest.mark.parametrize("damage", [0, 20])
def test_symbols_in_gnu_debugdata(profgen, leaves, damage):
    run("objcopy", "--only-keep-debug", leaves, "mini")
    run("strip", "--strip-debug", "mini")
    Path("mini.xz").write_bytes(lzma.compress(Path("mini").read_bytes())[: -damage or None])
    run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", leaves, "app")
    thread = start(Binary(Path("app").absolute()))
    thread.sample(thread.program.bias + leaves.functions["alpha"].start)
    thread.recording.write()
    result = profgen.succeeds()

    assert (b"[.] alpha" in result.stdout) == (not damage)
    assert ("gnu_debugdata" in result.warnings) == bool(damage)


@pytest.mark.parametrize("memory", ["//anon", "/anon_hugepage (deleted)"])
@pytest.mark.parametrize(("link", "attached"), [("-pie -fPIE", 0), ("-no-pie", 0), ("-no-pie", 1)])
def test_text_that_was_moved_onto_huge_pages(profgen, make, memory, link, attached):
    binary, results = make(f"{CLANG} {link} {MIX}"), []
    for moved in False, True:
        recording = Recording()
        parent = recording.start(binary)
        if moved and attached:
            recording.records.clear()
            parent.rename("app")
        (code,) = binary.code_segments
        if moved:
            parent.mmap(memory, (parent.program.bias + code.address) & -PAGE, code.size + 2 * PAGE)
        for thread in parent, parent.fork():
            thread.visit("ascending", 30)
        recording.write()
        results.append((profgen.text(binary), folded(profgen, "--binary", binary)))

    assert results[0] == results[1]


def test_generated_code_after_an_exec_is_not_the_old_programs(profgen, leaves, mix):
    thread = start(leaves)
    thread.visit("beta")
    alpha = thread.program.address("alpha")
    thread.exec(mix, at=0x7000_0000)
    thread.mmap("//anon", alpha & -PAGE, PAGE)
    thread.sample(alpha)
    thread.recording.write()

    assert "app;alpha" not in folded(profgen, "--binary", leaves)


def test_lines_of_code_that_perf_injected(profgen, make):
    record(make("gcc -O1 -fno-stack-protector jit.c"), options="-k mono")
    # A user takes a while, and the files are then clearly newer than the samples.
    time.sleep(1)
    run("perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    result = profgen.succeeds("-i", "jit.data", "--group-by=line", "--percent-limit=90")

    assert b"rules.lua:42 compiled" in result.stdout and not result.warnings


def test_inlined_lambdas_are_told_apart(profgen, make):
    binary = make("g++ -O2 -g lambdas.cc")
    thread = start(binary)
    for instruction in binary.body("_ZN4shop4hostEv")[:-1]:
        thread.sample(thread.program.bias + instruction.address)
    thread.recording.write()
    first, second = (marked_line("lambdas.cc", word) for word in ("first", "second"))
    leaves = [stack.split(";")[-1] for stack in folded(profgen) if "operator()" in stack]

    assert sorted(leaf.rpartition("}")[0].rpartition(":")[0] for leaf in leaves) == [
        f"shop::host::{{lambda at {line}" for line in (first, second)
    ]

# SPDX-License-Identifier: GPL-2.0-only
"""The folded and stacks views, and what all text views do with untrusted names."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.programs import SOURCES, marked_line
from support.views import BUSY, CALLS, after_call, folded, record_with_kernel, start, view

HOSTILE = "<&\"';\n\x1b[2J\udcffé"
SHOWN = r"""<&"';\x0a\x1b[2J\xffé"""


@pytest.mark.quick
def test_stacks_agree_with_perf_script(profgen, make):
    """By object throughout, and by name in the program and the kernel."""
    record_with_kernel(make(BUSY))

    def frame(name, path):
        place = Path(path).name
        compared = place in ("app", "[kernel.kallsyms]") and not re.search(r"^[?[]|@|^_init$", name)
        return place, name if compared else ""

    theirs, ours = Counter(), Counter()
    script = run("perf", "script", "-i", "perf.data", "--no-inline", "-F", "comm,ip,sym,dso").stdout
    for sample in script.strip().split("\n\n"):
        frames = re.findall(r"^\s+\w+ (.*) \((.*)\)$", sample, re.MULTILINE)
        theirs[sample.split()[0], *(frame(*f) for f in frames)] += 1
    table = view(profgen, "--format=stacks", "--skid=none", "--inline=0", "--top=99999")
    for stack in table.split("\n\n")[1:]:
        samples, command = re.search(r"(\d+) samples?, command (.*)", stack).groups()
        frames = re.findall(r"^#\d+ +(\S+) +(\S+)", stack, re.MULTILINE)
        ours[command, *(frame(*f) for f in frames)] += int(samples)
    assert ours == theirs
    stacks = folded(profgen, "--skid=none")
    assert sum(stacks.values()) == theirs.total()
    assert any(stack.endswith(";work;descend;descend;descend") for stack in stacks)
    assert any(";vfs_read;" in stack for stack in stacks)


@pytest.mark.quick
def test_the_table_of_the_hottest_stacks(profgen, make):
    binary = make(CALLS)
    thread = start(binary)
    thread.sample(thread.program.address("leaf"), callers=[after_call(thread, "doomed")], period=90)
    thread.sample(thread.program.address("outer"), times=2, period=5)
    thread.recording.write()
    lines = view(profgen, "--format=stacks", "--top=1").splitlines()
    assert lines[0] == "# The 1 hottest of 2 stacks, in 3 samples of cycles"
    assert lines[2] == "Stack 1: 90.00%, 90 events, 1 sample, command app"
    rows = [
        ("#0", "leaf", binary.functions["leaf"].start, "store"),
        ("#1", "doomed", binary.functions["doomed"].stop, "abort"),
    ]
    source = SOURCES / "calls.c"
    assert [line.split() for line in lines[4:]] == [
        [number, name, "app", binary.build_id, hex(at), f"{source}:{marked_line('calls.c', word)}"]
        for number, name, at, word in rows
    ]
    by_samples = view(profgen, "--format=stacks", "--weight=samples")
    assert "Stack 1: 66.67%, 2 samples, command app" in by_samples
    assert view(profgen, "--format=folded", "--inline=0") == "app;doomed;leaf 90\napp;outer 10\n"


def test_skid_takes_the_stack_along(profgen, make):
    thread = start(make(CALLS), lbr=True)
    back, main = after_call(thread, "outer"), after_call(thread, "main")
    leaf = thread.program.address("leaf")
    call = (back - 5, leaf)
    ret = (thread.program.bias + thread.program.binary.body("leaf")[-1].address, back)
    thread.sample(leaf, [call], callers=[back, main], exact=False)
    thread.sample(back, [ret, call], callers=[main], exact=False, times=2)
    thread.recording.write()
    assert folded(profgen, "--inline=0", "--skid=none") == {
        "app;main;outer;leaf": 1,
        "app;main;outer": 2,
    }
    assert folded(profgen, "--inline=0", "--skid=1") == {
        "app;main;outer": 1,
        "app;main;outer;leaf": 2,
    }


def test_skid_without_branches_never_invents_a_stack(profgen, make):
    thread = start(make(CALLS))
    back, main = after_call(thread, "outer"), after_call(thread, "main")
    thread.sample(thread.program.address("leaf"), callers=[back, main], exact=False, times=9)
    thread.sample(back, callers=[main], exact=False, times=9)
    thread.recording.write()
    stacks = folded(profgen, "--inline=0", "--skid=1")
    assert stacks.keys() <= {"app;main;outer", "app;main;outer;leaf"}
    assert sum(stacks.values()) == 18


@pytest.mark.parametrize(
    ("options", "places"),
    [("--format=folded", 2), ("--format=stacks", 4), ("--group-by=line", 5)],
)
def test_names_stay_text(profgen, options, places):
    source, binary = f"s{HOSTILE}.c", Binary(Path(f"b{HOSTILE}").absolute())
    shutil.copy(SOURCES / "leaves.c", source)
    run("gcc", "-O1", "-g", source, "-o", "plain")
    run("objcopy", "--redefine-sym", f"alpha=f{HOSTILE}", "plain", binary)
    plain = Binary(Path("plain"))
    thread = start(binary, comm=HOSTILE)
    main = thread.program.bias + plain.functions["main"].start + 1
    thread.sample(thread.program.bias + plain.functions["alpha"].start, callers=[main])
    thread.recording.write()
    text = view(profgen, options)
    assert text.replace("\n", "").isprintable()
    assert text.count(SHOWN.replace(";", ":") if "folded" in options else SHOWN) >= places
    binary.path.unlink()
    notes = profgen.succeeds(options).stderr
    assert "\x1b" not in notes
    assert "no names for" in notes


def test_threads_with_names_that_look_like_fields(profgen, leaves):
    names = {"Web Content 12": 1, "7 [001] 3.5: x": 2, "<a>&b;c": 3}
    process = start(leaves)
    for name, times in names.items():
        thread = process.fork(same_process=True)
        thread.rename(name)
        thread.sample(thread.program.address("alpha"), times=times)
    process.recording.write()
    assert folded(profgen) == {f"{name.replace(';', ':')};alpha": n for name, n in names.items()}

# SPDX-License-Identifier: GPL-2.0-only
"""--focus, --ignore, --group-by and --tree, against perf report and pprof."""

import re
from pathlib import Path

import pytest

from support import scenes
from support.binary import Binary
from support.commands import run
from support.product import USAGE
from support.recording import record
from support.views import BUSY, CALLS, folded, pprof_program, start, view

CYCLES = "--perf-event=cycles"


def shares(text: str) -> dict[str, float]:
    return {
        name: float(share) for share, name in re.findall(r"^ +([\d.]+)% +(\S.*?) *$", text, re.M)
    }


@pytest.mark.parametrize(
    ("grouping", "key"),
    [("object", "dso"), ("command", "comm"), ("thread", "pid"), ("file", "srcfile")],
)
def test_groupings_agree_with_perf_report(profgen, make, grouping, key):
    # perf 7.3 finds no source lines in a position-independent program.
    record(make(f"{BUSY} -no-pie"), options="-g")
    ours = shares(view(profgen, f"--group-by={grouping}", "--tree=none", "--skid=none"))
    theirs = shares(
        run("perf", "report", "--stdio", "-g", "none", "--no-children", "-s", key).stdout
    )

    if grouping == "file":
        assert (
            next(share for path, share in ours.items() if path.endswith("/busy.c"))
            == theirs["busy.c"]
        )
    else:
        assert ours == theirs and len(ours) > 1
    if grouping == "thread":
        assert {name.partition(":")[2] for name in ours} == {"first", "second"}
        assert {stack.split(";")[0] for stack in folded(profgen, "--group-by=thread")} == set(ours)


@pytest.mark.parametrize(
    "options",
    [
        ("focus=descend",),
        ("ignore=descend",),
        ("focus=^work$", "ignore=vdso|time"),
        (r"focus=libc\.so\.\d",),
        (r"focus=(?i)BUSY\.c$",),
        (r"focus=^(?:de[\w]+d)$",),
    ],
)
def test_filters_agree_with_pprof(profgen, make, options):
    record(make(BUSY), options="-g")
    profgen.succeeds("-o", "out.pb.gz")
    flags = ("-top", "-symbolize=none", "-nodefraction=0", "-sample_index=samples")
    top = run(pprof_program(), *flags, *(f"-{option}" for option in options), "out.pb.gz").stdout
    kept = folded(profgen, *(f"--{option}" for option in options))

    assert sum(kept.values()) == int(re.search(r"accounting for (\d+)", top)[1]) > 0


@pytest.mark.parametrize(
    "name",
    [
        "report",
        "stacks",
        "callgrind",
        "cachegrind",
        "annotate",
        "json",
        "csv",
        "flamegraph",
        "html",
    ],
)
def test_every_view_is_narrowed_and_the_rest_counted(profgen, make, name):
    scenes.calls(make(CALLS))
    result = profgen.succeeds(CYCLES, f"--format={name}", "--focus=^outer$", "--ignore=^inner$")

    assert (
        b"leaf" not in result.stdout.replace(b"leaf()", b"").split(b"<script")[0]
        and b"outer" in result.stdout
    )
    assert (
        "1 dropped (8.3%): did not match --focus\n  5 dropped (41.7%): matched --ignore"
        in result.stderr
    )


@pytest.mark.parametrize(
    ("pattern", "status", "words"),
    [
        ("nowhere", 1, "would be empty; check --focus"),
        ("leaf(", USAGE, "is no regular expression"),
        ("((ab){999}){999}", USAGE, "too large"),
        (r"^(.*)*(.*)*(.*)*\1\2\3[!?]", 1, "too costly"),
    ],
)
def test_patterns_that_are_refused(profgen, make, pattern, status, words):
    scenes.calls(make(CALLS))
    command = (profgen.build.driver, f"--focus={pattern}", "--format=report", "-o", profgen.OUTPUT)
    assert words in profgen.command_fails(*command, status=status)


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        (r"^\w[\s]\w$", {"a z"}),
        (r"^a\Dz$", {"a z", "a-z", "asz", "aDz", "aéz"}),
        (r"^[a\-z]{3}$", {"a-z"}),
        (r"^a[[:upper:]\d]z$", {"aDz", "a7z"}),
        (r"^a\x2dz$", {"a-z"}),
    ],
)
def test_classes_mean_what_they_do_in_perl(profgen, make, pattern, kept):
    names = ["a z", "a-z", "asz", "aDz", "a7z", "aéz"]
    Path("a.c").write_text(
        "".join(f"void f{n}(void) {{}}\n" for n in range(len(names))) + "int main(void) {}"
    )
    run("gcc", "a.c", "-o", "app")
    thread = start(Binary(Path("app").absolute()))
    for n in range(len(names)):
        thread.visit(f"f{n}")
    run("objcopy", *(f"--redefine-sym=f{n}={name}" for n, name in enumerate(names)), "app")
    thread.recording.write()

    assert {stack.split(";")[1] for stack in folded(profgen, f"--focus={pattern}")} == kept


@pytest.mark.quick
def test_a_tree_of_callees_starts_at_the_outermost_call(profgen, make):
    scenes.calls(make(CALLS))
    text = view(profgen, CYCLES, "--tree=callees")
    (tree,) = re.findall(r"90.00% +30.00% .* outer\n(.*?)\n\n", text, re.S)[-1:]

    assert re.findall(r"(?:([\d.]+)%--)?([a-z]+)(?: \(inlined\))?$", tree, re.M) == [
        ("", "outer"),
        ("60.00", "middle"),
        ("", "inner"),
        ("40.00", "leaf"),
        ("20.00", "outer"),
        ("", "middle"),
        ("", "inner"),
        ("", "leaf"),
    ]
    assert "|" not in view(profgen, "--tree=none")


def test_a_thread_that_names_itself_has_one_row(profgen, leaves):
    first = start(leaves)
    second = first.fork(same_process=True)
    second.visit("alpha")
    second.rename("worker")
    second.visit("alpha", 2)
    first.visit("beta")
    first.recording.write()

    assert shares(view(profgen, "--group-by=thread")) == {
        f"{second.tid}:worker": 75,
        f"{first.tid}:app": 25,
    }
    alone = folded(profgen)
    profgen.succeeds("-o", "a.html", "--next", "--weight=samples", "-o", "a.folded")
    assert len(alone) == len(Path("a.folded").read_text().splitlines()) == 3

# SPDX-License-Identifier: GPL-2.0-only
"""callgrind_annotate, cg_annotate and pprof open their files and show the right numbers."""

import gzip
import re
from pathlib import Path

import pytest

from support import scenes
from support.commands import run
from support.programs import CLANG, LIBRARY, SOURCES, marked_line
from support.recording import MISC_KERNEL, UNMAPPED, record
from support.scenes import INCLUSIVE, OWN, SHOWN
from support.views import (
    BUSY,
    CALLS,
    after_call,
    folded,
    perf_report,
    pprof_program,
    record_with_kernel,
    start,
)

SOURCE = SOURCES / "calls.c"
ANNOTATORS = {"callgrind": "callgrind_annotate", "cachegrind": "cg_annotate"}
OWN_FAULTS = {"leaf": 13}
INCLUSIVE_FAULTS = {"main": 13, "outer": 7, "middle": 7, "inner": 7, "leaf": 13}


@pytest.fixture(scope="session")
def pprof():
    return lambda *options: quietly(pprof_program(), *options, "out.pb.gz")


@pytest.fixture
def calls(make):
    binary = make(CALLS)
    scenes.calls(binary)
    return binary


def quietly(*command) -> str:
    """The viewers forgive a malformed file with a warning."""
    done = run(*command)
    assert not done.stderr
    return done.stdout


def ungrouped(text: str) -> str:
    """From Valgrind 3.21 on, cg_annotate names a file once, above its functions."""

    def rows(group: re.Match) -> str:
        if not group["functions"]:
            return f" {group['first']}\n"
        file = group["first"].lstrip(" ,0123456789")
        return re.sub(r"(?m)^[\d, ]+  ", lambda row: row[0] + file, group["functions"])

    return re.sub(r"\n<(?P<first>.*)\n(?P<functions>(?: .*\n)*)", rows, text)


def annotate(profgen, kind: str, *options: str, ours: tuple[str, ...] = ()) -> str:
    profgen.succeeds("-o", f"{kind}.out", *ours)
    everything = "--threshold=100" if kind == "callgrind" else "--threshold=0"
    text = quietly(ANNOTATORS[kind], everything, "--show-percs=no", *options, f"{kind}.out")
    return ungrouped(text) if "-- File:function summary" in text else text


def costs(text: str, column: int = 0) -> dict[str, int]:
    """One column of an annotator's table of functions, without the zeros."""
    table = text.split("file:function\n")[1].split("\n\n")[0]
    rows = re.findall(r"^((?: *[\d,.]+ )+) *.*?:(.*?)(?: \[[^]]*\])?$", table, re.MULTILINE)
    cells = [(name, numbers.split()[column].replace(",", "")) for numbers, name in rows]
    found = [(name, int(cell)) for name, cell in cells if cell not in ("0", ".")]
    assert len(found) == len(dict(found))
    return dict(found)


def top(pprof, *options: str) -> tuple[dict[str, int], dict[str, int]]:
    """Own and inclusive costs, without the zeros."""
    text = pprof("-top", "-nodefraction=0", *options)
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", text, re.MULTILINE)
    return tuple({row[2]: int(row[i]) for row in rows if int(row[i])} for i in (0, 1))


@pytest.mark.parametrize("kind", ANNOTATORS)
def test_own_costs_by_function_and_line(profgen, calls, kind):
    text = annotate(profgen, kind, "--auto=yes")
    assert re.search(r"Events recorded: +cycles_1 page_faults_2\n", text)
    assert re.search(r"^ *1,000 +13 +PROGRAM TOTALS$", text, re.MULTILINE)
    assert (costs(text, 0), costs(text, 1)) == (OWN, OWN_FAULTS)
    assert re.search(r"^ *700 +13 .*/\* store \*/$", text, re.MULTILINE)


@pytest.mark.quick
def test_callgrind_counts_recursion_once(profgen, calls):
    text = annotate(profgen, "callgrind", "--inclusive=yes", "--auto=no")
    assert costs(text, 0) == INCLUSIVE | {"[command] app": 1000}
    assert costs(text, 1) == INCLUSIVE_FAULTS | {"[command] app": 13}


@pytest.mark.parametrize(
    ("inline", "expected"),
    [
        ("1", {"call": ("600", "leaf"), "inner": ("600", "inner"), "middle": ("600", "middle")}),
        ("0", {"middle": ("600", "leaf")}),
    ],
)
def test_callgrind_has_calls_at_their_lines(profgen, calls, inline, expected):
    text = annotate(profgen, "callgrind", "--auto=yes", ours=(f"--inline={inline}",))
    lines = re.findall(r"/\* (\w+) \*/\n((?:.*=> .*\n)+)", text)
    found = {word: re.findall(r"([1-9]\d*) +\d+ +=> .*:(\w+) ", below) for word, below in lines}
    assert found == {word: [call] for word, call in expected.items()}


@pytest.mark.quick
def test_callgrind_has_the_addresses_of_instructions(profgen, calls):
    profgen.succeeds("-o", "callgrind.out")
    text = Path("callgrind.out").read_text()
    leaf, line = calls.functions["leaf"].start, marked_line("calls.c", "store")
    call = next(i for i in calls.body("outer") if i.is_call)
    place = f"{call.address + call.size - 1:#x} {marked_line('calls.c', 'call')}"
    assert f"\n{leaf:#x} {line} 700 13\n" in text
    assert f"\ncalls=6 {leaf:#x} {line - 2}\n{place} 600 7\n" in text


def test_a_function_with_lines_of_another_file(profgen, pprof, make, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "own.c"
    source.write_text('void leaf(void) {}\nint main(void) {\n#line 7 "/other.c"\nleaf(); }\n')
    thread = start(make(f"gcc -g {source}"))
    back = after_call(thread, "main")
    thread.sample(thread.program.address("main"), period=1)
    thread.sample(back, period=20)
    thread.sample(thread.program.address("leaf"), callers=[back], period=300)
    thread.recording.write()

    def rows(kind, *options):
        text = annotate(profgen, kind, "--auto=no", *options)
        return dict(re.findall(r"^ *(\d+) +\S*/(\w+\.c:\w+)", text, re.MULTILINE))

    own = {"1": "own.c:main", "20": "other.c:main", "300": "own.c:leaf"}
    assert rows("callgrind") == rows("cachegrind") == own
    inclusive = {"321": "own.c:main", "320": "other.c:main", "300": "own.c:leaf"}
    assert rows("callgrind", "--inclusive=yes") == inclusive
    profgen.succeeds("-o", "out.pb.gz")
    assert top(pprof)[1] == {"main": 321, "leaf": 300}
    assert top(pprof, "-lines")[1]["main /other.c:7"] == 320


@pytest.mark.parametrize("kind", ANNOTATORS)
def test_namesakes_in_two_objects_stay_apart(profgen, make, leaves, kind):
    thread = start(leaves)
    library = thread.load(make(f"{CLANG} {LIBRARY} leaves.c", "libsame.so"), 0x7F00_0000_0000)
    thread.sample(thread.program.address("alpha"), period=3)
    thread.sample(library.address("alpha"), callers=[thread.program.address("alpha") + 1], period=4)
    thread.recording.write()
    found = costs(annotate(profgen, kind, "--auto=no"))
    assert (sorted(found), sorted(found.values())) == (["alpha", "alpha #2"], [3, 4])


def test_pprof_has_each_event_and_inline_frames(profgen, pprof, calls):
    def marked(expected):
        return {n + " (inline)" * (n in ("middle", "inner")): c for n, c in expected.items()}

    profgen.succeeds("-o", "out.pb.gz")
    assert top(pprof) == (OWN, marked(INCLUSIVE))
    assert top(pprof, "-sample_index=page-faults") == (OWN_FAULTS, marked(INCLUSIVE_FAULTS))
    assert top(pprof, "-sample_index=cycles_samples")[0] == {"leaf": 6, "outer": 3}
    assert (
        top(pprof, "-lines")[1][f"inner {SOURCE}:{marked_line('calls.c', 'call')} (inline)"] == 600
    )
    assert re.search(r"command: Total 1000\b.*\n.*: app\n", pprof("-tags"))


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld"])
def test_pprof_finds_the_code_by_its_mapping(profgen, pprof, make, flags):
    binary = make(f"clang-22 -O1 -g {flags} calls.c")
    scenes.calls(binary)
    profgen.succeeds("-o", "out.pb.gz")
    assert f"File: app\nBuild ID: {binary.build_id}\n" in pprof("-top")
    assert re.search(rf"700 +700 +{binary.functions['leaf'].start:x}: mov", pprof("-disasm=leaf"))
    assert top(pprof, "-symbolize=local:force")[0] == OWN


def test_frames_without_names(profgen, pprof, make):
    thread = start(make(CALLS))
    thread.mmap("/gone/libgone.so", 0x10000, 0x2000, 0x1000)
    thread.sample(0x10010, callers=[after_call(thread, "main"), UNMAPPED], period=2)
    thread.sample(UNMAPPED, period=3)
    thread.sample(2**64 - 4096, mode=MISC_KERNEL, period=4)
    thread.recording.write()
    profgen.succeeds("-o", "out.pb.gz")
    assert top(pprof)[0] == {
        "libgone.so+0x1010": 2,
        "[unknown]": 3,
        f"[unknown]+{2**64 - 4096:#x}": 4,
    }
    for kind in ANNOTATORS:
        found = costs(annotate(profgen, kind, "--auto=no"))
        assert (found["libgone.so+0x1010"], sum(found.values())) == (2, 9)


def test_a_real_recording(profgen, pprof, make):
    record(make(BUSY), options="-g")
    stacks = {tuple(stack.split(";")[1:]): count for stack, count in folded(profgen).items()}
    own = sum(count for stack, count in stacks.items() if stack[-1] == "descend")
    work = sum(count for stack, count in stacks.items() if "work" in stack)
    by_samples = ("--weight=samples",)
    for kind in ANNOTATORS:
        found = costs(annotate(profgen, kind, "--auto=no", ours=by_samples))
        assert (found["descend"], sum(found.values())) == (own, sum(stacks.values()))
    found = costs(annotate(profgen, "callgrind", "--auto=no", "--inclusive=yes", ours=by_samples))
    assert (found["descend"], found["work"]) == (own, work)
    profgen.succeeds("-o", "out.pb.gz")
    assert re.search(rf"^ *{own}ms .* {own}ms .* descend$", pprof("-top", "-unit=ms"), re.MULTILINE)


def test_pprof_refuses_weights_that_would_turn_negative(profgen, leaves):
    thread = start(leaves)
    thread.sample(thread.program.address("alpha"), period=2**62, times=2)
    thread.recording.write()
    command = (profgen.build.driver, "--format=pprof", "-o", profgen.OUTPUT)
    assert "--weight=samples" in profgen.command_fails(*command)


@pytest.mark.parametrize("kind", ANNOTATORS)
def test_names_stay_text_in_the_annotators(profgen, kind):
    scenes.hostile()
    text = annotate(profgen, kind, "--auto=no")
    assert text.replace("\n", "").isprintable()
    assert re.search(rf"^ *5 +\S*s{re.escape(SHOWN)}\.c:f{re.escape(SHOWN)}", text, re.MULTILINE)
    assert f"e{SHOWN} in events" in text
    assert re.search(rf"(Command|target): +{re.escape(SHOWN)}", text)
    assert (f"/b{SHOWN}]" in text) == (kind == "callgrind")


@pytest.mark.parametrize(("name", "shown"), [("(1)", r"\x281)"), (" a", r"\x20a")])
@pytest.mark.parametrize("kind", ANNOTATORS)
def test_a_name_is_never_taken_for_a_number_or_a_gap(profgen, kind, name, shown):
    scenes.hostile(name)
    assert f".c:{shown}" in annotate(profgen, kind, "--auto=no")


def test_names_stay_text_in_pprof(profgen, pprof):
    scenes.hostile()
    profgen.succeeds("-o", "out.pb.gz")
    assert top(pprof) == ({f"f{SHOWN}": 5}, {f"f{SHOWN}": 5, "main": 5})
    text = pprof("-raw")
    assert text.replace("\n", "").isprintable()
    for name in f"e{SHOWN}/count", f"command:[{SHOWN}]", f"/b{SHOWN} ", f"/s{SHOWN}.c:":
        assert name in text


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.svg", "flamegraph"),
        ("a.pb.gz", "pprof"),
        ("a.pprof", "pprof"),
        ("callgrind.out", "callgrind"),
        ("a.svg/callgrind.out.123", "callgrind"),
        ("cachegrind.out.123", "cachegrind"),
    ],
)
def test_a_telling_name_chooses_the_format(profgen, calls, name, kind):
    Path(name).parent.mkdir(exist_ok=True)
    event = "--perf-event=cycles"
    profgen.succeeds(event, "-o", name, "--next", event, f"--format={kind}", "-o", "told.folded")
    written = Path(name).read_bytes()
    assert written == Path("told.folded").read_bytes()
    assert b"leaf" in (gzip.decompress(written) if kind == "pprof" else written)


def test_calls_of_one_function_from_two_lines_stay_apart(profgen, make, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "twice.c"
    source.write_text(
        "void leaf(void) {}\nint main(void) {\nleaf(); /* often */\nleaf(); /* seldom */\n}\n"
    )
    binary = make(f"gcc -g {source}")
    thread = start(binary)
    for call, times in zip((i for i in binary.body("main") if i.is_call), (9, 1), strict=True):
        back = thread.program.bias + call.address + call.size
        thread.sample(thread.program.address("leaf"), callers=[back], period=1, times=times)
    thread.recording.write()
    text = annotate(profgen, "callgrind", "--auto=yes")
    assert re.findall(r"/\* (\w+) \*/\n *(\d+) +=> ", text) == [("often", "9"), ("seldom", "1")]


def test_pprof_names_the_functions_of_the_running_kernel(profgen, pprof, make):
    record_with_kernel(make(BUSY))
    rows = perf_report("--no-children")["cpu-clock"].rows
    in_kernel = {key[3] for key, share in rows.items() if key[2] == "k" and share > 0.5}
    profgen.succeeds("-o", "out.pb.gz", "--skid=none")
    own = top(pprof, "-sample_index=cpu-clock_samples")[0]
    assert own.keys() >= in_kernel != set()

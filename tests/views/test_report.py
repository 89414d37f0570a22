# SPDX-License-Identifier: GPL-2.0-only
"""The report: its agreement with perf report, its options and its layout."""

import os
import pty
import re
import termios
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from support import scenes
from support.commands import run
from support.programs import marked_line
from support.recording import MISC_GUEST_KERNEL, MISC_GUEST_USER, MISC_KERNEL, UNMAPPED
from support.views import (
    BUSY,
    CALLS,
    after_call,
    parse_report,
    perf_report,
    record_with_kernel,
    report,
    start,
    view,
)


def named(section):
    return {key: share for key, share in section.rows.items() if not key[3].startswith(("0", "["))}


@pytest.mark.parametrize(
    "options",
    [
        "-g -e cpu-clock -F 1500",
        "-g -e cpu-clock -c 700000 --no-period",
        "-e cpu-clock -e page-faults -F 1000",
        "-g -e {cpu-clock,task-clock}:S -c 700000",
        "-e cpu-clock/period=700000/ -e page-faults/period=1/",
    ],
)
def test_real_recordings_agree_with_perf_report(profgen, make, options):
    run("perf", "record", "--no-bpf-event", "-o", "perf.data", *options.split(), make(BUSY))
    for children in ["--no-children", "--children"][: 1 + ("-g" in options)]:
        theirs = perf_report(children)
        switch = f"--children={int(children == '--children')}"
        ours = parse_report(view(profgen, "--skid=none", switch))
        assert ours.keys() == theirs.keys()
        for event, section in ours.items():
            assert (section.samples, section.period) == (
                theirs[event].samples,
                theirs[event].period,
            )
            # perf picks among the aliases of libc, and names PLT stubs, in its own way.
            mine, peer = (
                {
                    key: share
                    for key, share in named(rows).items()
                    if key[1] in ("app", "[kernel.kallsyms]") and key[3] != "_init"
                    if "@plt" not in key[3]
                }
                for rows in (section, theirs[event])
            )
            assert mine == pytest.approx(peer, abs=0.011)
    rows = next(section for event, section in ours.items() if "cpu-clock" in event).rows
    assert ("first", "app", ".", "descend") in rows
    # New threads do not inherit a group that is read with each sample.
    assert ("second", "app", ".", "descend") in rows or ":S" in options
    assert any(key[2] == "k" and not key[3].startswith("0x") for key in rows)


@pytest.fixture
def thread(make):
    """leaf has 6 samples under outer and 1 under main; a recursive outer has 3 heavy ones."""
    thread = start(make(CALLS))
    outer, main = after_call(thread, "outer"), after_call(thread, "main")
    thread.sample(thread.program.address("leaf"), callers=[outer, main], times=6, period=10)
    thread.sample(thread.program.address("leaf"), callers=[main], period=20)
    thread.sample(thread.program.address("outer"), callers=[outer, outer, main], times=3, period=40)
    thread.recording.write()
    return thread


@pytest.mark.quick
def test_no_options_give_a_report_with_callers(profgen, thread):
    text = view(profgen)
    assert text.startswith("# Samples: 10 of event 'cycles'\n# Event count (approx.): 200\n")
    assert text.endswith("""\
    40.00%  app      app            [.] leaf
            |
            ---leaf
               |
               |--30.00%--inner (inlined)
               |          middle (inlined)
               |          outer
               |          main
               |
                --10.00%--main

""")


@pytest.mark.parametrize(
    ("option", "shares"),
    [
        ("--weight=period", {"outer": 60, "leaf": 40}),
        ("--weight=samples", {"leaf": 70, "outer": 30}),
        ("--children", {"main": 100, "outer": 90, "leaf": 40}),
        ("--percent-limit=40", {"outer": 60, "leaf": 40}),
        ("--percent-limit=40.1", {"outer": 60}),
        ("--percent-limit=61", {}),
    ],
)
def test_shares_and_their_order(profgen, thread, option, shares):
    assert list(report(profgen, option).symbols.items()) == list(shares.items())


def test_the_limit_hides_callers_too(profgen, thread):
    text = view(profgen, "--percent-limit=20")
    assert "--30.00%--" in text
    assert "--10.00%--" not in text


@pytest.mark.quick
def test_grouping(profgen, thread):
    place = f"calls.c:{marked_line('calls.c', 'store')} leaf"
    address = thread.program.binary.functions["leaf"].start
    assert report(profgen, "--group-by=line").symbols[place] == 40
    assert report(profgen, "--group-by=instruction").symbols[f"{address:#x} {place}"] == 40
    call = f"calls.c:{marked_line('calls.c', 'call')} outer"
    assert report(profgen, "--group-by=line", "--children").symbols[call] == 90


def test_a_zero_period_is_a_sample_without_weight(profgen, leaves):
    thread = start(leaves)
    thread.sample(thread.program.address("alpha"), period=0, times=3)
    thread.recording.write()
    assert "--weight=samples" in profgen.command_fails(profgen.build.driver)
    thread.sample(thread.program.address("beta"), period=5)
    thread.recording.write()
    assert report(profgen) == perf_report("--no-children")["cycles"]
    assert report(profgen, "--weight=samples").symbols == {"alpha": 75, "beta": 25}


def test_hybrid_halves_share_a_section(profgen, leaves):
    events = "cpu_atom/cycles/", "cpu_core/cycles/", "instructions"
    thread = start(leaves, *events)
    for event, function, times in zip(events, ["alpha", "beta", "delta"], [1, 3, 2], strict=True):
        thread.sample(thread.program.address(function), event=event, times=times)
    thread.recording.write()
    assert {name: section.symbols for name, section in parse_report(view(profgen)).items()} == {
        "cpu_atom/cycles/ + cpu_core/cycles/": {"beta": 75, "alpha": 25},
        "instructions": {"delta": 100},
    }


def test_unmapped_samples_keep_their_side_of_the_kernel_boundary(profgen, leaves):
    thread = start(leaves)
    # The sample's mode decides: a 32-bit kernel has low addresses, and skid crosses the boundary.
    thread.sample(UNMAPPED)
    thread.sample(0xFFFF_FFFF_8200_0000)
    thread.sample(0xFFFF_FFFF_8100_0000, mode=MISC_KERNEL, times=4)
    thread.sample(0xC100_0000, mode=MISC_KERNEL, times=2)
    thread.recording.write()
    for section in report(profgen), perf_report("--no-children")["cycles"]:
        shares = Counter()
        for key, share in section.rows.items():
            shares[key[1:3]] += share
        assert shares == {("[unknown]", "k"): 75, ("[unknown]", "."): 25}


def test_guest_samples_are_not_charged_to_the_host(profgen, leaves):
    thread = start(leaves)
    thread.sample(thread.program.address("alpha"))
    for mode in MISC_GUEST_KERNEL, MISC_GUEST_USER:
        thread.sample(thread.program.address("beta"), mode=mode)
    thread.recording.write()
    assert report(profgen).symbols == {"alpha": 100}
    assert "3 samples" in profgen.succeeds().stderr


def on_terminal(profgen, width: int, *words: str, pager: str, rows: int = 24) -> bytes:
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (rows, width))
    process = profgen.start(
        profgen.build.driver, *words, stdout=terminal, env={"PERF_PAGER": pager}
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert profgen.finish(process).status == 0
    return shown


@pytest.mark.parametrize("words", [(), ("merge", "saved.counts"), ("-i", "perf.data") * 2])
def test_long_output_goes_through_the_pager(profgen, make, words):
    scenes.calls(make(CALLS))
    profgen.succeeds("-o", "saved.counts")
    whole = on_terminal(profgen, 200, *words, pager="echo never", rows=500)
    assert whole.startswith(b"# Samples") and whole.count(b"\n") > 24
    for broken in "no-such-pager", "false", "":
        assert on_terminal(profgen, 200, *words, pager=broken) == whole
    # The files are in place by then, and the reader may leave early.
    pager = 'ls a.svg; echo "$LESS"; head -n1'
    both = (*words, "--perf-event=cycles", "-o", "a.svg", "--next", "--format=report")
    assert on_terminal(profgen, 200, *both, pager=pager).splitlines() == [
        b"a.svg",
        os.environ.get("LESS", "FRSX").encode(),
        whole.splitlines()[0],
    ]


def test_the_account_has_its_details_only_when_asked(profgen, make):
    scenes.calls(make(CALLS))
    short, long = (profgen.succeeds("--ignore=inner", *more).stderr for more in ([], ["-v"]))
    assert "dropped" in short and "skid" not in short
    assert long.startswith(short) and "skid of cycles" in long


@pytest.mark.parametrize("width", [60, 100])
def test_it_fits_the_terminal(profgen, make, width):
    name = "long" * 60
    thread = start(make(f"{CALLS} -Dleaf={name}", "a" * 90), comm="\x1b" * 15)
    outer, main = after_call(thread, "outer"), after_call(thread, "main")
    for depth in range(20):
        thread.sample(thread.program.address(name), callers=[outer] * depth + [main])
    thread.recording.write()
    shown = on_terminal(profgen, width, pager="cat")
    assert max(map(len, shown.decode().splitlines())) == width
    assert b"[.] longlong" in shown
    assert shown.count(b"main") == 20
    assert name in view(profgen)


def test_outputs_are_the_same_together_as_alone(profgen, make):
    binary = make(BUSY)
    record_with_kernel(binary)
    requests = [
        ["--format=report", "--children"],
        ["--format=folded", "--skid=none"],
        ["--format=stacks", "--inline=0"],
        ["--format=text", "--leading-ip-only"],
        ["--format=extbinary"],
    ]
    line = [word for n, r in enumerate(requests) for word in ("--next", *r, "-o", str(n))]
    profgen.succeeds(*line[1:])
    for number, request in enumerate(requests):
        profgen.succeeds(*request, "-o", "alone")
        assert Path("alone").read_bytes() == Path(str(number)).read_bytes(), request


def test_help_names_the_default_and_the_formats(profgen):
    assert re.search(r"no options\) +report", view(profgen, "-h"))
    text = view(profgen, "--help-all")
    formats = text.partition("Formats:")[2].replace(",", "").split()
    assert {"extbinary", "report", "folded", "stacks"} <= set(formats)

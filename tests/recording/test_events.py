# SPDX-License-Identifier: GPL-2.0-only
"""Choosing events, and several profiles in one pass."""

from dataclasses import replace
from pathlib import Path

import pytest

from support import peers
from support.profiles import heads
from support.recording import MISSED, TAKEN, Recording
from support.walks import wander

COMMAS = "cpu/event=0xc4,umask=0x20/upp"


def one_function_each(leaves, *events):
    """The first event runs alpha once, the second beta twice, the third delta three times."""
    recording = Recording(*events)
    thread = recording.start(leaves)
    for index, event in enumerate(events):
        thread.visit(("alpha", "beta", "delta")[index], index + 1, event=event)
    recording.write()


@pytest.mark.parametrize(
    "options",
    [
        f"--perf-event={TAKEN}",
        f"--perf-event={COMMAS}",
        f"--perf-event={TAKEN} --perf-event={COMMAS}",
        f"--perf-events={TAKEN},{MISSED}",
        f"--perf-event={MISSED} --leading-ip-only",
        f"--perf-event={MISSED} --leading-ip-only --sample-period=1009",
        f"--perf-event={TAKEN} --sample-period=1000003",
        f"--perf-event={TAKEN} --sample-period=20",
    ],
)
def test_equals_llvm_profgen_19(profgen, mix, options):
    wander(mix, Recording(TAKEN, MISSED, COMMAS), samples=600).write()
    expected = peers.llvm_profgen(mix, "--perfdata=perf.data", *options.split(), version=19)
    assert expected
    assert profgen.text(mix, *options.split()) == expected


@pytest.mark.quick
def test_one_pass_writes_what_separate_runs_write(profgen, mix):
    wander(mix, Recording(TAKEN, MISSED)).write()
    requests = {
        "execution": [f"--perf-event={TAKEN}"],
        "unpredictable": [f"--perf-event={MISSED}", "--leading-ip-only"],
        "scaled": [f"--perf-event={TAKEN}", "--sample-period=1009"],
        "both": [f"--perf-events={TAKEN},{MISSED}"],
    }
    words = [w for n, o in requests.items() for w in ("--next", *o, "--format=text", "-o", n)]
    profgen.succeeds("--binary", mix, *words[1:])

    written = {name: Path(name).read_text() for name in requests}
    assert written == {name: profgen.text(mix, *options) for name, options in requests.items()}
    assert len(set(written.values())) == len(requests)


@pytest.mark.quick
def test_next_carries_the_binary_until_it_is_given_again(profgen, leaves, twin):
    recording = Recording()
    recording.start(leaves).visit("alpha")
    recording.start(twin).visit("two", 2)
    recording.write()

    profgen.succeeds(
        *("--binary", leaves, "--format=text", "--sample-period=10", "-o", "first"),
        *("--next", "--format=text", "-o", "second"),
        *("--next", "--binary", twin, "--format=text", "-o", "third"),
        *("--next", "-o", "fourth"),
    )
    assert heads(Path("first").read_text()) == {"alpha": 10}
    assert heads(Path("second").read_text()) == {"alpha": 1}
    assert heads(Path("third").read_text()) == {"two": 2}
    assert heads(peers.as_text("fourth")) == {"two": 2}
    assert not Path("fourth").read_bytes().startswith(b"two")


BIG_LITTLE = ["armv8_cortex_a53/br_retired/u", "armv8_cortex_a72/br_retired/u"]
THREE_KINDS = ["cpu_core/cycles/u", "cpu_atom/cycles/u", "cpu_lowpower/cycles/u"]
HYBRID = ["cycles:u", "cpu_core/instructions/u", "cpu_atom/instructions/u"]


@pytest.mark.parametrize(
    ("recorded", "name", "expected"),
    [
        ([TAKEN, MISSED], MISSED, {"beta": 2}),
        ([TAKEN, MISSED], "BR_MISP_RETIRED.ALL_BRANCHES:upp", {"beta": 2}),
        ([TAKEN, MISSED], "br_misp_retired.all_branches", {"beta": 2}),
        ([TAKEN, MISSED], "BR_INST_RETIRED.NEAR_TAKEN", {"alpha": 1}),
        (["cycles:u", "cycles"], "cycles", {"beta": 2}),
        (["cycles", "cycles:u"], "cycles", {"alpha": 1}),
        (["CYCLES", "cycles"], "cycles", {"beta": 2}),
        (["cycles:k", "cycles:u"], "cycles:u", {"beta": 2}),
        (HYBRID, "instructions", {"beta": 2, "delta": 3}),
        (HYBRID, "instructions:u", {"beta": 2, "delta": 3}),
        (HYBRID, "cpu_atom/instructions/u", {"delta": 3}),
        (["cpu_core/cycles:P/", "cpu_atom/cycles:P/"], "cycles", {"alpha": 1, "beta": 2}),
        (BIG_LITTLE, "br_retired", {"alpha": 1, "beta": 2}),
        (BIG_LITTLE, "armv8_cortex_a72/br_retired/", {"beta": 2}),
        (THREE_KINDS, "cycles", {"alpha": 1, "beta": 2, "delta": 3}),
    ],
)
def test_a_name_that_fits_one_event(profgen, leaves, recorded, name, expected):
    one_function_each(leaves, *recorded)
    assert heads(profgen.text(leaves, "--perf-event", name)) == expected


@pytest.mark.parametrize(
    ("recorded", "options"),
    [
        ([TAKEN, MISSED], []),
        ([TAKEN, MISSED], ["--leading-ip-only"]),
        ([TAKEN, MISSED], ["--perf-event=cycles"]),
        ([TAKEN, MISSED], ["--perf-event=br_inst_retired"]),
        ([TAKEN, MISSED], [f"--perf-events={TAKEN},cycles"]),
        (["cycles:k", "cycles:u"], ["--perf-event=cycles"]),
        (["cycles:k"], ["--perf-event=cycles:u"]),
        (["sched:sched_switch"], ["--perf-event=sched"]),
    ],
)
def test_a_choice_that_fits_no_event_or_several_lists_them(profgen, leaves, recorded, options):
    one_function_each(leaves, *recorded)
    error = profgen.fails(leaves, *options)
    assert [event for event in recorded if event in error] == recorded


def test_the_halves_of_a_hybrid_event_need_no_filter(profgen, leaves):
    one_function_each(leaves, "cpu_core/cycles/", "cpu_atom/cycles/")
    assert heads(profgen.text(leaves)) == {"alpha": 1, "beta": 2}


def test_an_event_that_two_names_fit_counts_once(profgen, leaves):
    one_function_each(leaves, "cycles:u", MISSED)
    assert heads(profgen.text(leaves, "--perf-events=cycles,cycles:u")) == {"alpha": 1}


def test_views_take_the_time_and_optimisers_the_branches(profgen, leaves):
    recording = Recording(TAKEN, "cycles:u")
    recording.events["cycles:u"] = replace(recording.events["cycles:u"], lbr=False)
    thread = recording.start(leaves)
    thread.visit("alpha", 3)
    thread.visit("beta", 2, event="cycles:u")
    recording.write()
    profgen.succeeds("-o", "both.counts")

    for source in (), ("merge", "both.counts"):
        folded = profgen.succeeds(*source, "--format=folded", "--weight=samples", "--skid=none")
        assert folded.stdout == b"app;beta 2\n"
        profile = profgen.succeeds(*source, "--format=text").stdout
        assert profile.startswith(b"alpha:") and b"beta" not in profile

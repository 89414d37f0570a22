# SPDX-License-Identifier: GPL-2.0-only
"""Inexact samples go back to the instruction that caused them, and no weight is made or lost."""

import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import CHECKOUT, run
from support.product import USAGE
from support.profiles import parse
from support.programs import CLANG, CLANGXX, GCC, marked_line
from support.recording import Recording, record, simulate
from support.skid import RAW, addresses

MISS = "br_misp_retired.all_branches:u"


@pytest.fixture
def dice(make):
    return make(f"{CLANG} dice.c", "dice")


def score(profgen, binary, *options) -> float:
    addresses(profgen, binary, *options)
    command = (CHECKOUT / "tests/tools/score", "misses", binary, "perf.data.truth", profgen.OUTPUT)
    return float(run(sys.executable, *command).stdout)


def sample_roll(dice, event, index=3, **details) -> list[int]:
    """Writes five samples of one instruction of roll(), and returns all its addresses."""
    body = [instruction.address for instruction in dice.body("roll")]
    recording = Recording(event, lbr=False)
    thread = recording.start(dice)
    thread.sample(thread.program.bias + body[index], times=5, **{"exact": False} | details)
    recording.write()
    return body


@pytest.mark.parametrize("skid", ["8", "40", "24 --skid-shape geometric", "24 --skid-shape late"])
def test_misses_go_back_to_their_branches(profgen, dice, skid):
    simulate("perf.data", f"--miss-skid 53 --max-skid {skid}", dice)

    assert score(profgen, dice) > 0.92
    assert score(profgen, dice, "--skid=none") < 0.3


@pytest.mark.parametrize(
    ("mode", "target", "note"),
    [
        ("--freeze 0", 0.9, "freeze before the IP"),
        ("--freeze 12", 0.9, "freeze before the IP"),
        ("--no-flags", 0.85, "flag no misses"),
        ("--wrong-path --depth 16", 0.93, ""),
        ("--stalls", 0.9, ""),
        ("--vary-period", 0.93, ""),
        ("--predictor perceptron", 0.93, ""),
    ],
)
def test_misses_are_placed_on_unkind_processors(profgen, dice, mode, target, note):
    simulate("perf.data", f"--miss-skid 53 {mode}", dice)

    assert score(profgen, dice) > target
    result = profgen.succeeds("--binary", dice, *RAW, "-v")
    said = re.findall("freeze before the IP|flag no misses", result.stderr)
    assert said == [note] * bool(note)
    assert not result.warnings


def test_misses_are_placed_among_templates_and_virtual_calls(profgen, make):
    formulas = make(f"{CLANGXX} {CHECKOUT}/tests/bench/programs/formulas.cc", "formulas")
    simulate("perf.data", "--miss-skid 23 --max-skid 40", formulas, "5")

    assert score(profgen, formulas) > 0.93


@pytest.mark.parametrize("mode", ["", "--freeze 0"])
def test_a_miss_keeps_the_callers_that_it_had(profgen, make, mode):
    coins = make(f"{CLANG} -fno-inline -fno-optimize-sibling-calls coins.c", "coins")
    simulate("perf.data", f"--miss-skid 23 -g {mode}", coins)
    profgen.succeeds("--format=folded", "--inline=0", "-o", "stacks")

    stacks = Counter()
    for line in Path("stacks").read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        stacks[stack.partition(";main;")[2]] += int(weight)
    assert stacks["once;toss"] / stacks.total() == pytest.approx(1 / 3, abs=0.05)
    assert stacks["twice;toss"] / stacks.total() == pytest.approx(2 / 3, abs=0.05)


@pytest.mark.quick
def test_saved_counts_of_frozen_stacks_give_the_same_profile(profgen, dice):
    simulate("perf.data", "--miss-skid 53 --freeze 0", dice)
    profgen.succeeds("--format=counts", "-o", "saved.counts")
    profgen.succeeds("merge", "saved.counts", "--binary", dice, *RAW, "-o", "merged")

    assert Path("merged").read_text() == profgen.text(dice, *RAW)


@pytest.mark.parametrize(
    ("mode", "warning"),
    [("--max-skid 200", "seems longer than the 64"), ("--max-skid 40 --no-lbr", "or add -b")],
)
def test_misses_that_cannot_be_placed_get_a_warning(profgen, dice, mode, warning):
    simulate("perf.data", f"--miss-skid 53 {mode}", dice)

    assert warning in profgen.succeeds("--binary", dice, *RAW).warnings


def test_the_control_flow_graph_serves_without_a_branch_stack(profgen, dice):
    simulate("perf.data", "--miss-skid 53 --max-skid 8 --no-lbr", dice)

    assert score(profgen, dice) > 0.6 > 0.1 > score(profgen, dice, "--skid=none")
    branches = {i.address for i in dice.instructions if i.is_conditional}
    found = addresses(profgen, dice)
    assert sum(found[address] for address in branches) > 0.99 * found.total()


@pytest.mark.parametrize("stacks", ["", "--no-lbr"])
@pytest.mark.parametrize("skid", ["auto", "none", "1", "30"])
def test_every_sample_is_used_or_accounted_for(profgen, dice, stacks, skid):
    simulate("perf.data", f"--miss-skid 211 {stacks}", dice)
    recorded = len(run("perf", "script", "-F", "ip").stdout.splitlines())

    total = addresses(profgen, dice, f"--skid={skid}").total()
    account = profgen.succeeds("--binary", dice, *RAW, f"--skid={skid}", "-v").stderr
    assert total + sum(map(int, re.findall(r"(\d+) dropped", account))) == recorded
    fates = re.search(r"(\d+) exact, (\d+) moved, (\d+) left", account).groups()
    assert sum(map(int, fates)) == recorded
    assert ":pp" in account


@pytest.mark.parametrize(
    ("event", "options", "steps"),
    [
        ("cycles:u", [], 1),
        ("cpu_core/cycles/", [], 1),
        ("cycles:up", [], 1),
        ("cycles:upp", [], 1),
        ("cycles:upp", ["--skid=2"], 2),
        ("cycles:u", ["--skid=none"], 0),
        ("cycles:u", ["--skid=3"], 3),
        ("cycles:u", ["--event-kind=exact"], 0),
        ("instructions:u", [], 0),
        ("instructions:u", ["--skid=2"], 2),
        ("r003c", ["--event-kind=time"], 1),
    ],
)
def test_how_far_each_event_moves(profgen, dice, event, options, steps):
    body = sample_roll(dice, event)

    assert addresses(profgen, dice, *options) == {body[3 - steps]: 5}


@pytest.mark.parametrize("event", ["cycles:u", "cycles:upp"])
def test_a_sample_marked_exact_never_moves(profgen, dice, event):
    body = sample_roll(dice, event, exact=True)

    assert addresses(profgen, dice, "--skid=2") == {body[3]: 5}


def test_a_sample_at_a_function_entry_stays_without_a_path(profgen, dice):
    body = sample_roll(dice, "cycles:u", index=0)

    assert addresses(profgen, dice) == {body[0]: 5}
    assert "0 moved, 5 left for lack of evidence" in profgen.succeeds(*RAW, "-v").stderr


@pytest.mark.parametrize(
    ("strip", "flags"),
    [("--strip-all", ""), ("--discard-all", ""), ("--strip-all", "-Wl,--no-eh-frame-hdr")],
)
@pytest.mark.parametrize("options", [RAW, RAW[1:]], ids=["hits", "estimate"])
def test_no_sample_crosses_from_a_stripped_function(profgen, make, strip, flags, options):
    named = make(f"{GCC} -fno-toplevel-reorder -rdynamic {flags} exported.c", "exported")
    never, hot = named.functions["never"], named.functions["hot"]
    assert never.stop <= hot.start < never.stop + 16
    run("strip", strip, named, "-o", "stripped")
    stripped = Binary(Path("stripped").absolute())
    recording = Recording("cycles:u", lbr=False)
    thread = recording.start(stripped)
    for instruction in named.body("hot"):
        thread.sample(thread.program.bias + instruction.address, times=50, exact=False)
    recording.write()

    starts = re.findall(r"^(\w+)-\w+:", profgen.text(stripped, *options), re.MULTILINE)
    assert starts
    assert min(int(start, 16) for start in starts) >= never.stop


def test_a_timer_sample_follows_the_recorded_path(profgen, dice):
    call = next(i for i in dice.body("main") if i.target == dice.functions["roll"].start)
    recording = Recording("cycles:u")
    thread = recording.start(dice)
    entry = thread.program.address("roll")
    thread.sample(entry, [(thread.program.bias + call.address, entry)], exact=False)
    recording.write()

    assert addresses(profgen, dice) == {call.address: 1}


@pytest.mark.parametrize(
    "event", ["branch-misses:u", "ex_ret_brn_misp", "armv8_pmuv3_0/br_mis_pred_retired/", MISS]
)
def test_miss_events_are_known_by_name(profgen, dice, event):
    call = next(i for i in dice.body("main") if i.target == dice.functions["roll"].start)
    recording = Recording(event)
    thread = recording.start(dice)
    branch = (thread.program.bias + call.address, thread.program.address("roll"))
    ip = thread.program.bias + dice.body("roll")[4].address
    thread.sample(ip, [branch], missed=[branch], exact=False)
    recording.write()

    assert addresses(profgen, dice) == {call.address: 1}


def test_a_stalled_load_gets_its_real_timer_samples(profgen, make):
    chase = make(f"{CLANG} chase.c", "chase")
    record(chase)
    load = marked_line("chase.c", "load")
    (offset,) = {at.offset for at in chase.positions("chase").values() if at.line == load}

    def share(*options):
        loop = parse(profgen.text(chase, "--leading-ip-only", *options))["chase"]
        return loop.line_sum(offset) / loop.body_sum

    assert share() >= 0.9
    assert share("--skid=none") < 0.5


def test_real_page_faults_never_move(profgen, make):
    chase = make(f"{CLANG} chase.c", "chase")
    run("perf", "record", "-q", "--no-bpf-event", "-e", "page-faults:u", "-o", "perf.data", chase)

    assert addresses(profgen, chase, "--skid=5") == addresses(profgen, chase, "--skid=none")


@pytest.mark.parametrize("option", ["--skid=65", "--skid=-1", "--skid=far", "--event-kind=tim"])
def test_bad_values_are_refused(profgen, dice, option):
    assert option.partition("=")[0] in profgen.fails(dice, option, status=USAGE)

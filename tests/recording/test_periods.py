# SPDX-License-Identifier: GPL-2.0-only
"""With -F the period varies, and a sample weighs its own. Counts stay on the scale of samples."""

import re
from collections import Counter
from pathlib import Path

import pytest

from support import counts_file
from support.binary import Binary
from support.commands import run
from support.merging import output, save, summed
from support.profiles import heads, hits
from support.programs import CLANG, FRAMES
from support.recording import TAKEN, Recording

# Equal work: the function, its samples, and their period.
UNEVEN = [("alpha", 2000, 10), ("beta", 200, 100)]
EVEN = [("alpha", 1100, 7), ("beta", 1100, 7)]
COUNTED = [(name, times, 7) for name, times, _ in UNEVEN]
KINDS = {
    "leading IP": ({"lbr": False}, "--format=text --leading-ip-only"),
    "estimated": ({"lbr": False}, "--format=text"),
    "branch stacks": ({}, "--format=text"),
    "contexts": ({"chain": True}, "--format=text"),
    "GCC": ({}, "--format=gcc --gcc-version=12"),
    "BOLT": ({}, "--format=bolt"),
    "BOLT without stacks": ({"lbr": False}, "--format=bolt"),
}


@pytest.fixture
def app(make) -> Binary:
    return make(f"{CLANG} {FRAMES} leaves.c")


def write(binary, work, event: str = TAKEN, **details) -> None:
    recording = Recording(event, **details)
    thread = recording.start(binary)
    for name, times, period in work:
        ip = thread.program.bias + binary.body(name)[2].address
        thread.sample(ip, thread.program.visit(name), times=times, period=period)
    recording.write()


@pytest.mark.parametrize("kind", KINDS)
def test_equal_work_gives_equal_counts(profgen, app, kind):
    details, options = KINDS[kind][0], [*KINDS[kind][1].split(), "-v"]
    write(app, EVEN, **details)
    even = profgen.succeeds(*options, "-o", "-")
    assert "periods vary" not in even.stderr

    for work in (UNEVEN, UNEVEN[::-1]):
        write(app, work, **details)
        uneven = profgen.succeeds(*options, "-o", "-")
        assert (uneven.stdout, uneven.warnings) == (even.stdout, even.warnings)
        assert "2200 samples seen, 2200 used" in uneven.stderr
        assert "the periods vary" in uneven.stderr
        assert output(profgen, "merge", save(profgen, "all"), *options) == even.stdout

    parts = []
    for part in UNEVEN:
        write(app, [part], **details)
        parts.append(save(profgen, part[0]))
    assert summed(profgen, *parts) == Path("all.counts").read_bytes()
    assert output(profgen, "merge", *parts, *options) == even.stdout


@pytest.mark.parametrize("options", ["", "--leading-ip-only"])
def test_sample_period_replaces_the_recorded_ones(profgen, app, options):
    options = ("--format=text", "--sample-period=10", *options.split())
    write(app, COUNTED)
    expected = output(profgen, *options)
    write(app, UNEVEN)
    profgen.succeeds(*options, "-o", "scaled", "--next", "--format=text", "-o", "weighed")

    assert output(profgen, *options) == Path("scaled").read_bytes() == expected
    assert heads(Path("weighed").read_text()) == {"alpha": 1100, "beta": 1100}


@pytest.mark.quick
def test_events_with_fixed_periods_of_their_own_are_counted(profgen, app):
    recording = Recording("one", "two")
    thread = recording.start(app)
    for event, (name, times, period) in zip(recording.events, UNEVEN, strict=True):
        thread.visit(name, times, period=period, event=event)
    recording.write()

    expected = {"alpha": 2000, "beta": 200}
    assert heads(profgen.text(app, "--perf-events=one,two")) == expected
    assert hits(profgen.text(app, "--perf-events=one,two", "--leading-ip-only")) == expected


@pytest.mark.quick
def test_mispredictions_weigh_their_periods(profgen, app):
    recording = Recording()
    thread = recording.start(app)
    thread.visit("alpha", 2000, period=10)
    thread.visit("alpha", 200, period=100, missed=thread.program.visit("alpha"))
    recording.write()

    rows = re.findall(rb"^B \S+ \S+ (.*)", output(profgen, "--format=bolt"), re.MULTILINE)
    assert rows == [b"2200 1100"] * 2


def test_thinly_sampled_code_keeps_its_share(profgen, mix):
    """Each light sample is a third of the mean, which would round to nothing."""
    recording = Recording(lbr=False)
    thread = recording.start(mix)
    light = [i.address for i in mix.body("interpret")[:30]]
    for address in light:
        thread.sample(thread.program.bias + address, period=1)
    thread.sample(thread.program.address("main"), period=5, times=30)
    recording.write()

    text = profgen.text(mix, "--leading-ip-only", "--skip-symbolization")
    assert Counter(re.findall(r":(\d+)", text)) == {"1": 10, "50": 1}


def test_drops_are_counted_in_samples(profgen, make):
    binary = make(f"{CLANG} leaves.c")
    recording = Recording(lbr=False)
    thread = recording.start(binary)
    thread.visit("alpha", 9, period=1)
    thread.sample(thread.program.address("_start"), period=1000, times=2)
    thread.visit("beta", 1, period=1000)
    recording.write()

    account = profgen.succeeds("--leading-ip-only", *profgen.TEXT).stderr
    assert "12 samples seen, 10 used" in account


def test_periods_of_zero_leave_the_samples_counted(profgen, app, twin):
    recording = Recording()
    recording.start(app).visit("alpha", 3, period=0)
    recording.start(twin).visit("two", period=5)
    recording.write()

    assert heads(profgen.text(app)) == hits(profgen.text(app, "--leading-ip-only")) == {"alpha": 3}


def test_only_branches_with_varying_periods_save_them(profgen, app):
    for work, lbr, saved in ((EVEN, True, False), (UNEVEN, False, False), (UNEVEN, True, True)):
        write(app, work, lbr=lbr)
        tables = dict(counts_file.read(Path(save(profgen, "a"))))
        assert bool(tables.get(counts_file.BRANCH_PERIODS)) == saved


@pytest.mark.parametrize("options", ["", "--leading-ip-only"])
def test_a_weight_that_makes_up_for_a_fixed_period_counts_once(profgen, app, options):
    for part in UNEVEN:
        write(app, [part])
        save(profgen, part[0])
    merge = ("merge", "alpha.counts", "--weighted-input=10,beta.counts")
    result = profgen.succeeds(*merge, *options.split(), *profgen.TEXT)

    assert (hits if options else heads)(profgen.OUTPUT.read_text()) == {"alpha": 2000, "beta": 2000}
    assert "another rate" not in result.warnings
    assert "another rate" in profgen.succeeds(*merge, "-o", "sum.counts").warnings


def test_a_weight_on_a_varying_period_at_another_rate_draws_a_warning(profgen, app):
    for name, period in (("fast", 10), ("like", 11), ("slow", 100)):
        write(app, [("alpha", 5, period), ("beta", 5, period + 1)])
        save(profgen, name)

    def warnings(*inputs: str) -> str:
        return profgen.succeeds("merge", "fast.counts", *inputs, *profgen.TEXT).warnings

    assert "slow.counts was sampled at another rate" in warnings("--weighted-input=9,slow.counts")
    assert "another rate" not in warnings("slow.counts")
    assert "another rate" not in warnings("--weighted-input=9,like.counts")


def test_a_real_recording_by_frequency(profgen, make):
    """Page faults come in bursts, so the kernel keeps changing their period."""
    binary = make(f"{CLANG} chase.c")
    options = "-q --no-bpf-event -e page-faults:u -F 2000 -o perf.data"
    run("perf", "record", *options.split(), binary)
    script = run("perf", "script", "-F", "period,ip,dso").stdout
    rows = [row.split() for row in script.splitlines() if str(binary) in row]
    periods = Counter()
    for period, ip, _ in rows:
        periods[ip[-3:]] += int(period)
    assert len({row[0] for row in rows}) > 1

    text = profgen.text(binary, "--leading-ip-only", "--skip-symbolization")
    ours = {ip[-3:].zfill(3): int(count) for ip, count in re.findall(r"-(\w+):(\d+)", text)}
    for ip, period in periods.items():
        assert abs(ours.get(ip, 0) - period * len(rows) / periods.total()) <= 1


def test_events_of_two_kinds_each_get_their_own_estimate(profgen, mix):
    recording = Recording("cycles:u", "instructions:u", "page-faults", lbr=False)
    recording.events["cycles:u"].counter = (0, 0)
    thread = recording.start(mix)
    for index, instruction in enumerate(mix.body("interpret")):
        for event in ("cycles:u", "instructions:u"):
            ip = thread.program.bias + instruction.address
            thread.sample(ip, event=event, times=1 + index % 5)
    thread.sample(thread.program.address("main"), event="page-faults")
    recording.write()

    def counts(events: str) -> Counter:
        text = profgen.text(mix, "--skip-symbolization", f"--perf-events={events}")
        return Counter({key: int(n) for key, n in re.findall(r"^(.*):(\d+)$", text, re.MULTILINE)})

    by_time, by_number = counts("cycles:u"), counts("instructions:u")
    assert by_time != by_number
    # By themselves, a timer's counts are ten times as fine.
    wanted = {key: by_time[key] / 10 + by_number[key] for key in by_time + by_number}
    assert counts("cycles:u,instructions:u") == pytest.approx(wanted, abs=2)
    warnings = profgen.succeeds("--perf-events=cycles:u,page-faults", *profgen.TEXT).warnings
    assert "page-faults does not tell how often" in warnings

# SPDX-License-Identifier: GPL-2.0-only
"""Counts that can be stated by hand, or that a simulated run knows exactly."""

import pytest

from support import peers
from support.profiles import heads, hits, parse
from support.programs import CLANG, MIX, marked_line
from support.recording import MISSED, UNMAPPED, Recording, simulate
from support.walks import wander

FACTOR_TWO = 0b1001  # a discriminator with base 0 and duplication factor 2


@pytest.fixture
def loops(make):
    return make(f"{CLANG} loops.c")


def on_line(binary, function, word):
    line = marked_line("loops.c", word)
    return {i: at for i, at in binary.positions(function).items() if at.line == line}


def copies(loops):
    """The line's offset, one of its instructions with factor 2, and one without a factor."""
    found = on_line(loops, "unrolled", "copied")
    doubled = next(i for i, at in found.items() if at.discriminator == FACTOR_TWO)
    single = next(i for i, at in found.items() if at.discriminator == 0)
    return found[single].offset, doubled, single


@pytest.mark.quick
def test_a_mispredicted_branch_that_was_not_taken_counts_at_its_own_line(profgen, loops):
    candidates = on_line(loops, "guess", "unpredictable")
    (branch,) = (i for i in candidates if i.is_conditional)
    recording = Recording(MISSED)
    thread = recording.start(loops)
    image = thread.program
    call = next(i for i in loops.body("main") if i.target == loops.functions["guess"].start)
    stack = [(image.bias + call.address, image.address("guess"))]
    thread.sample(image.bias + branch.address, stack, times=7)
    recording.write()

    profile = parse(profgen.text(loops, "--leading-ip-only"))
    assert list(profile) == ["guess"]
    assert profile["guess"].line_sum(candidates[branch].offset) == 7
    assert profile["guess"].body_sum == 7


def test_every_misprediction_of_a_real_run_is_counted(profgen, loops, tmp_path):
    simulate(tmp_path / "perf.data", "--miss 1", loops)
    candidates = on_line(loops, "guess", "unpredictable")
    (branch,) = (i for i in candidates if i.is_conditional)
    rows = (line.split() for line in (tmp_path / "perf.data.truth").read_text().splitlines())
    (exact,) = (int(r[2]) for r in rows if (r[0], r[3]) == (f"{branch.address:x}", str(loops)))
    assert exact > 500

    guess = parse(profgen.text(loops, "--leading-ip-only"))["guess"]
    assert guess.line_sum(candidates[branch].offset) == guess.body_sum == exact


def test_two_hits_on_a_line_count_two_whatever_their_duplication_factors(profgen, loops):
    offset, doubled, single = copies(loops)
    recording = Recording(MISSED, lbr=False)
    thread = recording.start(loops)
    thread.sample(thread.program.bias + doubled.address)
    thread.sample(thread.program.bias + single.address)
    recording.write()

    unrolled = parse(profgen.text(loops, "--leading-ip-only"))["unrolled"]
    assert unrolled.lines[offset, 0] == unrolled.body_sum == 2
    assert unrolled.total == doubled.size + single.size


@pytest.mark.quick
def test_a_range_counts_times_its_duplication_factor_and_a_line_takes_the_largest(profgen, loops):
    offset, doubled, single = copies(loops)
    recording = Recording()
    thread = recording.start(loops)
    for instruction, times in ((doubled, 5), (single, 7)):
        at = thread.program.bias + instruction.address
        thread.sample(at, [(at, UNMAPPED), (UNMAPPED, at)], times=times)
    recording.write()

    text = profgen.text(loops)
    assert parse(text)["unrolled"].lines[offset, 0] == 10
    assert text == peers.expected(loops)


def test_fs_discriminators_are_kept_whole_and_flagged(profgen, make):
    binary = make(f"{CLANG} -mllvm -enable-fs-discriminator {MIX}")
    wander(binary).write()
    profile = parse(profgen.text(binary))
    assert max(base for function in profile.values() for _, base in function.lines) >= 1 << 24

    profgen.succeeds("--binary", binary, "-o", "fs.prof")
    assert "fs-discriminator" in peers.show("fs.prof", "--show-sec-info-only")


@pytest.mark.quick
def test_a_visit_counts_its_head_lines_and_bytes(profgen, leaves, visits):
    size = len(leaves.functions["alpha"])
    assert profgen.text(leaves) == (
        f"alpha:{3 * size}:3\n 2: 3\n 3: 3\nbeta:{2 * size}:2\n 2: 2\n 3: 2\n"
    )


def test_leading_ips_need_no_branch_stack(profgen, leaves):
    recording = Recording("cycles:upp", lbr=False)
    thread = recording.start(leaves)
    thread.visit("alpha", 4)
    thread.sample(thread.program.address("beta") + 1)
    thread.sample(UNMAPPED)
    recording.write()

    text = profgen.text(leaves, "--leading-ip-only")
    assert hits(text) == {"alpha": 4}
    assert heads(text) == {"alpha": 0}


def test_samples_with_an_empty_branch_stack(profgen, leaves):
    recording = Recording()
    thread = recording.start(leaves)
    for _ in range(3):
        thread.sample(thread.program.address("delta"), [])
        thread.visit("alpha")
    recording.write()

    assert heads(profgen.text(leaves)) == {"alpha": 3}
    assert hits(profgen.text(leaves, "--leading-ip-only")) == {"alpha": 3, "delta": 3}


def interrupted_visit(leaves, source) -> None:
    """Writes two runs of alpha, one of them with an entry from source(alpha) in its midst."""
    recording = Recording()
    thread = recording.start(leaves)
    leave, enter = thread.program.visit("alpha")
    thread.sample(UNMAPPED, [leave, (source(thread.program.address("alpha")), UNMAPPED), enter])
    thread.visit("alpha")
    recording.write()


def test_an_entry_outside_the_binary_lets_its_neighbours_meet(profgen, leaves):
    interrupted_visit(leaves, lambda alpha: UNMAPPED)

    expected = peers.expected(leaves)
    assert parse(expected)["alpha"].lines == {(2, 0): 2, (3, 0): 2}
    assert profgen.text(leaves) == expected


def test_an_entry_from_inside_an_instruction_parts_its_neighbours(profgen, leaves):
    interrupted_visit(leaves, lambda alpha: alpha + 1)

    assert parse(profgen.text(leaves))["alpha"].lines == {(2, 0): 1, (3, 0): 1}


def test_counts_beyond_32_bits(profgen, leaves, visits):
    text = profgen.text(leaves, f"--sample-period={2**32}")
    assert heads(text) == {"alpha": 3 << 32, "beta": 2 << 32}


def test_functions_with_samples_but_no_ranges_cost_no_warning_each(profgen, leaves):
    recording = Recording()
    for _ in range(200):
        thread = recording.start(leaves)
        for function in "beta", "delta":
            thread.sample(thread.program.address(function), thread.program.visit("alpha"))
    recording.write()
    result = profgen.succeeds("--binary", leaves, *profgen.TEXT)
    assert heads(profgen.OUTPUT.read_text()) == {"alpha": 400}
    assert "400 samples seen, 400 used" in result.stderr
    assert not result.warnings

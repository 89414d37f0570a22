# SPDX-License-Identifier: GPL-2.0-only
"""What the drivers of real processors, and perf's decoders, put in a recording."""

import pytest

from support.call_chains import FOLDED, KERNEL_IP, folded, write_copy
from support.merging import output, save
from support.programs import CLANG, FRAMES, GCC
from support.recording import CONTEXT_KERNEL, CONTEXT_USER, MISC_KERNEL, UNMAPPED, Recording
from support.recording import record as perf_record
from support.skid import RAW, addresses

HARDWARE_CYCLES = (0, 0)
PREDICTED, WRONG_PATH, RIGHT_PATH, SPECULATED_RIGHTLY = 2, 1 << 24, 2 << 24, 3 << 24


@pytest.fixture
def dice(make):
    return make(f"{CLANG} dice.c", "dice")


@pytest.mark.parametrize("lbr", [False, True])
def test_precision_that_the_driver_ignored_changes_nothing(profgen, dice, lbr):
    """Arm's accepts :pp, and marks no sample exact."""
    call = next(i for i in dice.body("main") if i.target == dice.functions["roll"].start)
    profiles = set()
    for event in ("cycles:u", "cycles:upp"):
        recording = Recording(event, lbr=lbr, counter=HARDWARE_CYCLES)
        thread = recording.start(dice)
        branch = (thread.program.bias + call.address, thread.program.address("roll"))
        for instruction in dice.body("roll")[:4]:
            thread.sample(thread.program.bias + instruction.address, [branch], exact=False)
        recording.write()
        assert f"0 exact, {3 + lbr} moved" in profgen.succeeds(*RAW, "-v").stderr
        profiles |= {output(profgen, *RAW), output(profgen, "merge", save(profgen, "a"), *RAW)}
    assert len(profiles) == 1


@pytest.mark.parametrize(
    ("event", "steps"),
    [("l1d-miss", 0), ("memory", 0), ("branch", 0), ("branch-miss", 0), ("renamed-cycles", 1)],
)
def test_samples_made_from_spe_stay(profgen, dice, event, steps):
    recording = Recording(event, lbr=False, counter=HARDWARE_CYCLES)
    thread = recording.start(dice)
    body = [instruction.address for instruction in dice.body("roll")]
    thread.sample(thread.program.bias + body[3], exact=False, times=5)
    recording.write()

    assert addresses(profgen, dice) == {body[3 - steps]: 5}
    assert output(profgen, "merge", save(profgen, "a"), *RAW) == output(profgen, *RAW)


@pytest.mark.parametrize(
    "options",
    [
        "--format=text --ignore-stack-samples",
        "--format=text",
        "--format=bolt",
        "--format=text --leading-ip-only --skid=2",
        "--format=counts",
    ],
)
def test_branches_on_the_wrong_path_are_left_out(profgen, make, options):
    binary = make(f"{CLANG} {FRAMES} leaves.c")
    call = next(i for i in binary.body("main") if i.target == binary.functions["alpha"].start)

    def result(speculated: bool):
        recording = Recording("ex_ret_brn_tkn:u", chain=True)
        thread = recording.start(binary)
        bias, at = thread.program.bias, thread.program.address
        back = bias + call.address + call.size
        stack = [
            (bias + binary.body("alpha")[-1].address, back, PREDICTED | RIGHT_PATH),
            (bias + call.address, at("alpha"), PREDICTED | SPECULATED_RIGHTLY),
            (UNMAPPED, at("main"), PREDICTED),
        ]
        wrong = [(at("beta"), at("delta"), PREDICTED | WRONG_PATH)] * speculated
        mixed = [entry for real in stack for entry in (*wrong, real)]
        thread.sample(back, mixed, exact=False, times=4)
        thread.sample(back, wrong, exact=False)
        recording.write()
        return profgen.succeeds(*options.split(), "-o", "-")

    with_them, without = result(True), result(False)
    assert with_them.stdout == without.stdout
    assert "13 branch records of ex_ret_brn_tkn:u dropped: only speculated" in with_them.stderr
    assert "speculated" not in without.stderr


@pytest.mark.parametrize(
    ("max_stack", "depths", "note"),
    [
        (0, [126, 127, 127], "2 of 3 stacks of cycles stop at the limit of 127 frames"),
        (9, [8, 9], "1 of 2 stacks of cycles stop at the limit of 9 frames"),
        (0, [125, 126], None),
        (0, [127, 128], None),
    ],
)
def test_chains_that_stop_at_the_limit_are_noted(profgen, leaves, max_stack, depths, note):
    recording = Recording("cycles", lbr=False, chain=True, max_stack=max_stack)
    thread = recording.start(leaves)
    for depth in depths:
        user_part = [thread.program.address("alpha") + 1] * (depth - 1)
        chain = [CONTEXT_KERNEL, KERNEL_IP, CONTEXT_USER, *user_part]
        thread.sample(KERNEL_IP, chain=chain, mode=MISC_KERNEL)
    recording.write()

    for options in (FOLDED, ("-o", "a.counts"), (*FOLDED, "--next", "-o", "b.svg")):
        account = profgen.succeeds(*options).stderr
        assert ("kernel.perf_event_max_stack" in account) == bool(note)
        assert not note or note in account


@pytest.mark.quick
def test_contexts_note_the_limit_too(profgen, make):
    binary = make(f"{CLANG} {FRAMES} leaves.c")
    recording = Recording(chain=True, max_stack=2)
    thread = recording.start(binary)
    ip = thread.program.bias + binary.body("alpha")[2].address
    thread.sample(ip, thread.program.visit("alpha"), callers=[UNMAPPED])
    recording.write()

    assert "stop at the limit of 2 frames" in profgen.succeeds(*profgen.TEXT).stderr


def test_the_kernel_stops_chains_where_we_expect(profgen, make):
    perf_record(make(f"{GCC} -O0 callers.c"), "deep", options="-e task-clock/max-stack=9/u -g")
    account = profgen.succeeds(*FOLDED, "--perf-event=task-clock").stderr
    assert "stop at the limit of 9 frames" in account


@pytest.mark.parametrize("apx", [[], [16, 31]])
def test_simd_registers_are_passed_over(profgen, make, apx):
    """The sizes are such that a perf which does not know them still takes the record."""
    abi_64_and_simd, sp_and_ip, r16_and_r31 = 6, 3 << 7, 1 << 24 | 1 << 39
    simd = [8, 2, 2, 1, *[0] * 18]

    def fill(at):
        return abi_64_and_simd, [0x7FFF_0000, at("leaf"), *apx, *simd], [at("outer") + 1]

    write_copy(make(f"{GCC} callers.c"), sp_and_ip | r16_and_r31 * bool(apx), fill)
    assert folded(profgen)[0] == {("outer", "leaf"): 1}

# SPDX-License-Identifier: GPL-2.0-only
"""Execution profiles estimated from samples without branch stacks."""

import random
import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import CHECKOUT, run
from support.profiles import heads, parse
from support.programs import CLANG, GCC, GXX, SHAPES, SOURCES, marked_line
from support.recording import UNMAPPED, Recording, simulate

SCALE = 100
FIXED = "-fno-pie -no-pie"
COMPILERS = [CLANG, f"{CLANG} {FIXED}", GCC, f"{GCC} {FIXED}"]
INSTRUCTIONS, TIME = "instructions:upp", "cycles:upp"
AS_TIME = "--event-kind=time"


@pytest.fixture
def flow(make) -> Binary:
    return make(f"{CLANG} flow.c")


def write(binary: Binary, samples, event: str = INSTRUCTIONS) -> None:
    """`samples` are (address, how many, return addresses)."""
    recording = Recording(event, lbr=False, chain=True)
    thread = recording.start(binary)
    bias = thread.program.bias
    for address, times, callers in samples:
        thread.sample(bias + address, callers=[bias + at for at in callers], times=times)
    recording.write()


def evenly(binary: Binary, function: str, times: int, *callers: int) -> list:
    return [(insn.address, times, callers) for insn in binary.body(function)]


def runs(profgen, binary: Binary, *options: str) -> Counter[int]:
    """The estimate for each instruction."""
    text = profgen.text(binary, "--skip-symbolization", "--use-offset=0", *options)
    starts = {insn.address for insn in binary.instructions}
    found = Counter()
    for first, last, count in re.findall(r"^ *(\w+)-(\w+):(\d+)$", text, re.MULTILINE):
        block = starts.intersection(range(int(first, 16), int(last, 16) + 1))
        found.update(dict.fromkeys(block, int(count)))
    return found


def calls(text: str, function: str) -> Counter[str]:
    return sum(map(Counter, parse(text)[function].calls.values()), Counter())


def after_call(binary: Binary, function: str, callee: str | None) -> int:
    target = binary.functions[callee].start if callee else None
    call = next(i for i in binary.body(function) if i.is_call and i.target == target)
    return call.address + call.size


def score(binary: Binary) -> float:
    tool = CHECKOUT / "tests/tools/score"
    return float(run(sys.executable, tool, "lines", binary, "perf.data.truth", "out.prof").stdout)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_lines_heads_and_calls_follow_the_exact_counts(profgen, make, compiler):
    binary = make(f"{compiler} flow.c")
    simulate(Path("perf.data"), "--instructions 17 --no-lbr -g", binary)
    text = profgen.text(binary)
    assert score(binary) > 0.97

    def near(**turns: float):
        return pytest.approx({name: n * 20000 / 17 * SCALE for name, n in turns.items()}, rel=0.1)

    entered = {name: heads(text)[name] for name in ("dispatch", "choose", "relay", "last", "often")}
    assert entered == near(dispatch=1, choose=1, relay=0.5, last=0.5, often=0.75)
    assert calls(text, "main") == near(dispatch=1, choose=1, relay=0.5)
    assert calls(text, "relay") == near(last=0.5)
    assert calls(text, "dispatch") == near(often=0.75, seldom=0.25)


@pytest.mark.quick
def test_ample_samples_that_balance_are_left_as_they_are(profgen, flow):
    """The call of relay lies on a path of tiny blocks, which the cost of edges would starve."""
    body = flow.body("main")
    call = [insn for insn in body if insn.is_call][-1]

    rarer = [insn.address for insn in body[body.index(call) :][:2]]
    # The loop starts after the padding that aligns it.
    loop = [at for at in (insn.address for insn in body) if body[0].address + 16 <= at < rarer[0]]
    write(flow, [(at, 500 if at in rarer else 1000, ()) for at in loop + rarer])
    assert runs(profgen, flow)[call.address] == pytest.approx(500 * SCALE, rel=0.01)


def test_exceptions_and_virtual_calls(profgen, make):
    binary = make(f"{GXX} {SHAPES}")
    simulate(Path("perf.data"), "--instructions 101 --no-lbr", binary)
    profgen.text(binary)
    assert score(binary) > 0.95


@pytest.mark.parametrize("options", [(), (AS_TIME,)])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_flow_is_conserved_whatever_the_samples(profgen, make, compiler, options):
    binary = make(f"{compiler} flow.c")
    chance = random.Random(1)
    body = binary.body("choose") + binary.body("main")
    body += binary.body("choose.cold") if "gcc" in compiler else []
    write(binary, [(insn.address, chance.choice([0, 0, 3, 50]), ()) for insn in body])
    found = runs(profgen, binary, *options)
    for function in ("choose", "main"):
        returns = [found[insn.address] for insn in binary.body(function) if insn.is_return]
        assert min(returns) > 0
        assert sum(returns) == pytest.approx(found[binary.functions[function].start], abs=3)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_jump_table_reaches_a_case_that_another_falls_into(profgen, make, compiler):
    binary = make(f"{compiler} flow.c")
    positions = binary.positions("choose")
    shared, never = (
        [insn.address for insn, at in positions.items() if at.line == marked_line("flow.c", word)]
        for word in ("shared", "never")
    )
    write(binary, [(address, 40, ()) for address in shared])
    found = runs(profgen, binary)
    assert found[binary.functions["choose"].start] >= found[shared[0]] > SCALE
    assert found[never[0]] < found[shared[0]] / 100


@pytest.mark.quick
def test_a_cold_part_is_entered_through_its_function(profgen, make):
    binary = make(f"{GCC} flow.c")
    write(binary, evenly(binary, "choose.cold", 40))
    found = runs(profgen, binary)
    cold = found[binary.functions["choose.cold"].start]
    assert cold > SCALE
    assert found[binary.functions["choose"].start] == pytest.approx(cold, rel=0.01)


def test_padding_gets_no_flow(profgen, make):
    binary = make(f"{GCC} flow.c")
    body = binary.body("choose")
    padding = [b for a, b in pairwise(body) if a.is_return and "nop" in b.mnemonic]
    write(binary, evenly(binary, "choose", 9))
    found = runs(profgen, binary)
    assert padding
    assert not any(found[insn.address] for insn in padding)
    assert "in padding" in profgen.succeeds("--binary", binary, *profgen.TEXT).stderr


@pytest.mark.parametrize(("mnemonic", "tolerance"), [("div", 0.1), ("mov", 0.4)])
def test_a_stall_is_time_and_not_frequency(profgen, flow, mnemonic, tolerance):
    stalled = next(insn for insn in flow.body("divide") if insn.mnemonic.startswith(mnemonic))
    samples = evenly(flow, "divide", 20) + evenly(flow, "last", 20)
    write(flow, samples, TIME)
    unstalled = heads(profgen.text(flow, AS_TIME))
    write(flow, [*samples, (stalled.address, 5000, ())], TIME)
    timed = heads(profgen.text(flow, AS_TIME))
    assert timed["divide"] == pytest.approx(unstalled["divide"], rel=tolerance)

    write(flow, [*samples, (stalled.address, 5000, ())])
    counted = heads(profgen.text(flow))
    assert counted["divide"] > 5 * counted["last"]


def test_a_hot_loop_in_a_cold_function_is_not_undercounted(profgen, make):
    binary = make(f"{CLANG} flow.c")
    body = binary.body("main")
    back = next(insn for insn in reversed(body) if insn.target and insn.target < insn.address)
    loop = [insn.address for insn in body if back.target <= insn.address <= back.address]

    def share(times: int) -> float:
        write(binary, [(at, times, ()) for at in loop], TIME)
        return runs(profgen, binary, AS_TIME)[back.address] / times

    assert share(3000) == pytest.approx(share(30), rel=0.25)


def test_loads_that_wait_for_each_other_are_expected_to_be_slow(profgen):
    def function(name: str, load: str) -> str:
        return f"{name}: nop\n" + f"mov (%rdi), {load}\n" * 8 + f"ret\n.size {name}, . - {name}\n"

    Path("loads.s").write_text(
        ".globl main\n" + function("main", "%rdi") + function("side", "%rax")
    )
    run("gcc", "-g", "-Wl,-z,noexecstack", "loads.s", "-o", "loads")
    binary = Binary(Path("loads").absolute())
    write(binary, evenly(binary, "main", 50) + evenly(binary, "side", 50), TIME)
    found = runs(profgen, binary, AS_TIME)

    assert found[binary.functions["side"].start] > 1.5 * found[binary.functions["main"].start] > 0


def test_without_chains_an_indirect_call_has_no_targets(profgen, flow):
    write(flow, evenly(flow, "dispatch", 40) + evenly(flow, "often", 30))
    text = profgen.text(flow)
    assert heads(text) == {"dispatch": 40 * SCALE, "often": 30 * SCALE}
    assert not calls(text, "dispatch")


@pytest.mark.parametrize("skipped", [False, True])
def test_chains_name_indirect_targets_even_without_the_leafs_caller(profgen, flow, skipped):
    outer = after_call(flow, "main", "dispatch")
    chain = [outer] if skipped else [after_call(flow, "dispatch", None), outer]
    samples = evenly(flow, "often", 30, *chain) + evenly(flow, "seldom", 10, *chain)
    write(flow, [*samples, *evenly(flow, "dispatch", 40, outer), (outer, 1, ())])
    text = profgen.text(flow)
    assert calls(text, "dispatch") == pytest.approx({"often": 3000, "seldom": 1000}, rel=0.02)
    assert "often" not in calls(text, "main")


def test_the_callees_of_an_indirect_call_tell_how_often_its_loop_ran(profgen, make):
    """The loop is so short that it retires at once, and one instruction takes all its samples."""
    binary = make(f"{CLANG} -fno-unroll-loops server.c server_rules.c")
    body, site = binary.body("main"), after_call(binary, "main", None)
    first = next(i.target for i in body if i.address > site and i.target and i.target < site)
    before = [insn.address for insn in body if insn.address < first][-8:]
    samples = [(site, 300, ()), *((at, 10, ()) for at in before)]
    samples += evenly(binary, "rebate", 80, site)
    write(binary, samples, TIME)
    found = runs(profgen, binary, AS_TIME)

    assert found[site] == pytest.approx(found[binary.functions["rebate"].start], rel=0.4)


def test_the_order_of_samples_does_not_matter(profgen, flow):
    chance = random.Random(2)
    sites = [insn.address + insn.size for insn in flow.instructions if insn.is_call]
    samples = [(i.address, chance.randrange(9), chance.sample(sites, 3)) for i in flow.instructions]
    write(flow, samples, TIME)
    forwards = profgen.text(flow, AS_TIME)
    write(flow, samples[::-1], TIME)
    assert profgen.text(flow, AS_TIME) == forwards


def test_unused_samples_are_accounted_for(profgen, flow):
    wide = next(insn for insn in flow.body("last") if insn.size > 1)
    write(flow, [*evenly(flow, "last", 5), (wide.address + 1, 7, ()), (UNMAPPED, 11, ())])
    account = profgen.succeeds("--binary", flow, *profgen.TEXT).stderr
    assert re.search(r"\b7 .*not at the start of an instruction", account)
    assert re.search(r"\b11 .*in other objects", account)


@pytest.mark.parametrize(("reach", "tangled"), [(6, False), (43, False), (3000, True)])
def test_a_huge_function_is_balanced_unless_it_is_a_tangle(profgen, reach, tangled):
    """A reach of 43 is near the limit, which must not fall."""
    chance, blocks = random.Random(3), 12000
    targets = (n + chance.randrange(-reach // 2, reach) for n in range(blocks))
    lines = [f".L{n}: dec %eax; jz .L{min(max(to, 0), blocks)}" for n, to in enumerate(targets)]
    source = [".globl main", "main: nop", *lines, f".L{blocks}: ret", ".size main, . - main", ""]
    Path("huge.s").write_text("\n".join(source))
    run("gcc", "-g", "-Wl,-z,noexecstack", "huge.s", "-o", "huge")
    binary = Binary(Path("huge").absolute())
    body = binary.body("main")
    write(binary, [(insn.address, chance.randrange(1, 3), ()) for insn in body])
    result = profgen.succeeds("--binary", binary, *profgen.TEXT, "--skip-symbolization")
    assert ("too tangled" in result.stderr) == tangled
    if tangled:
        assert re.search(r"\n +100.0% main \(0x\w+\) in \S*huge", result.stderr)
    else:
        found = runs(profgen, binary)
        assert found[body[0].address] == found[body[-1].address] > 10


def test_clang_applies_the_profile(profgen, flow):
    simulate(Path("perf.data"), "--instructions 211 --no-lbr -g", flow)
    profgen.succeeds("--binary", flow, "-o", "flow.prof")
    use = ["-fprofile-sample-use=flow.prof", "-Rpass-analysis=sample-profile", "-S", "-emit-llvm"]
    result = run(*CLANG.split(), *use, "-o", "-", SOURCES / "flow.c")
    line = marked_line("flow.c", "shared")
    assert re.search(rf"flow.c:{line}:\d+: remark: Applied [1-9]\d+ samples", result.stderr)
    assert re.search(r'"function_entry_count", i64 [1-9]\d{3}', result.stdout)
    assert re.search(r"icmp eq ptr %\w+, @often", result.stdout)


@pytest.mark.parametrize(("event", "scale"), [(INSTRUCTIONS, SCALE), (TIME, 10 * SCALE)])
def test_a_callee_without_samples_gets_no_more_calls_than_it_could_hide(
    profgen, make, event, scale
):
    binary = make("gcc unsampled.s")
    samples = evenly(binary, "main", 1)
    for name in ("check_call", "check_tail", "check_fatal"):
        # The first half is the slower, as if many runs left half-way.
        body = binary.body(name)
        samples += [(insn.address, 3 if n < 30 else 1, ()) for n, insn in enumerate(body[:62])]
    write(binary, samples, event)
    options = (AS_TIME,) * (event == TIME)
    found = runs(profgen, binary, *options)
    called = Counter()
    for target, count in re.findall(r"->(\w+):(\d+)", profgen.OUTPUT.read_text()):
        called[int(target, 16)] += int(count)

    def calls_of(name: str) -> int:
        return called[binary.functions[name].start]

    assert calls_of("complain") <= scale / len(binary.body("complain")) + 1
    assert calls_of("give_up") <= scale / 100
    assert calls_of("brief") > found[binary.functions["main"].start] / 2 > 0
    way_out, entry = (binary.body("check_call")[n].address for n in (-2, 0))
    assert found[way_out] < found[entry] / 20


@pytest.mark.parametrize("callee", ["leaf", "helper"])
def test_a_leaf_without_a_frame_is_no_target_of_the_call_above_its_caller(profgen, make, callee):
    binary = make(f"{GCC} -fno-omit-frame-pointer -DCALLEE={callee} wrapped.c")
    site = after_call(binary, "main", None)
    samples = evenly(binary, "method", 20, site) + evenly(binary, "leaf", 40, site)
    write(binary, samples + evenly(binary, "main", 20))
    text = profgen.text(binary)

    assert set(calls(text, "main")) == {"method"}
    assert set(calls(text, "method")) == {"leaf"}

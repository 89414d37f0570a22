# SPDX-License-Identifier: GPL-2.0-only
"""Every sample goes to the code that its process had mapped at that moment."""

import shutil
from pathlib import Path

import pytest

from support import peers
from support.binary import PAGE, Binary
from support.profiles import heads, hits, parse
from support.programs import CLANG, LIBRARY
from support.recording import FINISHED_ROUND, LOAD_ADDRESS, UNMAPPED, Recording, simulate

ELSEWHERE = 0x5600_1234_0000
LIBRARY_ADDRESS = 0x7F00_0000_0000


def counted(profgen, binary, *options):
    """Visits by function, on which branch stacks and leading IPs must agree."""
    by_ip = ("--next", "--leading-ip-only", "--format=text", "-o", "by-ip")
    by_stack = heads(profgen.text(binary, *options, *by_ip))
    assert hits(Path("by-ip").read_text()) == by_stack
    return by_stack


@pytest.mark.quick
def test_concurrent_processes_of_one_pie(profgen, leaves):
    recording = Recording()
    threads = [recording.start(leaves, LOAD_ADDRESS + n * 0x123_4000) for n in range(3)]
    for _ in range(10):
        for thread, function in zip(threads, ["alpha", "beta", "delta"], strict=True):
            thread.visit(function)
    recording.write()

    assert counted(profgen, leaves) == {"alpha": 10, "beta": 10, "delta": 10}
    assert heads(peers.expected(leaves)) == {"delta": 10}


def test_concurrent_real_runs_count_as_consecutive_ones(profgen, mix, tmp_path):
    simulate(tmp_path / "perf.data", "--taken 503 --runs 3 --concurrent", mix)
    simulate(tmp_path / "consecutive.data", "--taken 503 --runs 3", mix)
    assert profgen.text(mix) == peers.expected(mix, recording="consecutive.data")


@pytest.mark.quick
def test_forked_children_and_threads(profgen, leaves):
    recording = Recording()
    parent = recording.start(leaves)
    child = parent.fork()
    parent.visit("alpha")
    child.fork().visit("beta", 2)
    child.fork(same_process=True).visit("delta", 3)
    recording.write()
    assert counted(profgen, leaves) == {"alpha": 1, "beta": 2, "delta": 3}


@pytest.mark.quick
def test_exec_of_another_program_at_the_same_address(profgen, leaves, twin):
    recording = Recording()
    parent = recording.start(leaves)
    child = parent.fork()
    child.visit("alpha")
    child.exec(twin)
    child.visit("one", 2)
    parent.visit("alpha", 4)
    child.exec(leaves, ELSEWHERE)
    child.visit("beta", 8)
    recording.write()

    assert counted(profgen, leaves) == {"alpha": 5, "beta": 8}
    assert counted(profgen, twin) == {"one": 2}


def test_another_library_at_the_same_address(profgen, mix, leaves, twin):
    """The sampled IP stays in the program, so nothing but the branches shows the change."""
    recording = Recording()
    thread = recording.start(mix)
    for library, function, times in [(leaves, "alpha", 1), (twin, "one", 2), (leaves, "alpha", 4)]:
        image = thread.load(library, LIBRARY_ADDRESS)
        thread.sample(thread.program.address("main"), image.visit(function), times=times)
    recording.write()

    assert heads(profgen.text(leaves)) == {"alpha": 5}
    assert heads(profgen.text(twin)) == {"one": 2}


@pytest.mark.parametrize("order", ["alpha beta delta", "beta alpha delta", "delta alpha beta"])
@pytest.mark.parametrize("intruder", ["library", "anonymous", "itself"])
def test_a_mapping_partly_replaced(profgen, make, leaves, order, intruder):
    """Each sample runs through the replaced page and the intact ones on both sides of it."""
    # With the variable hidden, its instructions are as long as the program's, so the ranges fit.
    twin = make(f"{CLANG} {LIBRARY} -fvisibility=hidden -Dalpha=one leaves.c", "libtwin.so")
    recording = Recording()
    thread = recording.start(leaves)
    image = thread.program
    stack = [branch for function in order.split() for branch in image.visit(function)]
    thread.sample(image.address("main"), stack, times=2)
    path = {"library": twin, "anonymous": "//anon", "itself": leaves}[intruder]
    thread.mmap(path, image.address("beta"), PAGE, leaves.functions["alpha"].start)
    thread.sample(image.address("main"), stack, times=3)
    recording.write()

    alpha = 8 if intruder == "itself" else 5
    assert heads(profgen.text(leaves)) == {"alpha": alpha, "beta": 2, "delta": 5}
    if intruder == "library":
        assert heads(profgen.text(twin)) == {"one": 3}


def test_code_mapped_where_nothing_was(profgen, leaves, twin):
    recording = Recording()
    thread = recording.start(leaves)
    image = Recording().start(twin, LIBRARY_ADDRESS).program
    thread.visit("one", 2, image)
    thread.load(twin, LIBRARY_ADDRESS)
    thread.visit("one", 3, image)
    recording.write()
    assert counted(profgen, twin) == {"one": 3}


def test_one_library_mapped_twice_in_a_process(profgen, leaves, twin):
    recording = Recording()
    thread = recording.start(leaves)
    first, second = thread.load(twin, LIBRARY_ADDRESS), thread.load(twin, ELSEWHERE)
    thread.sample(UNMAPPED, first.visit("one") + second.visit("one") + first.visit("two"))
    recording.write()
    assert heads(profgen.text(twin)) == {"one": 2, "two": 1}


def test_a_range_does_not_start_in_one_object_and_end_in_another(profgen, leaves, twin):
    recording = Recording()
    thread = recording.start(leaves)
    library = thread.load(twin, LIBRARY_ADDRESS)
    thread.sample(UNMAPPED, [library.visit("one")[0], thread.program.visit("alpha")[1]])
    thread.visit("beta")
    recording.write()

    profile = parse(profgen.text(leaves))
    assert (profile["alpha"].head, profile["alpha"].total) == (1, 0)


def test_copies_of_a_binary_are_one_binary(profgen, leaves, tmp_path):
    copy = Binary(Path(shutil.copy(leaves, tmp_path / "copy")))
    recording = Recording()
    recording.start(leaves).visit("alpha", 1)
    recording.start(copy).visit("alpha", 2)
    recording.write()
    assert counted(profgen, leaves) == {"alpha": 3}


def test_many_short_processes(profgen, leaves):
    recording = Recording()
    for number in range(2000):
        recording.start(leaves, LOAD_ADDRESS + number * 3 * PAGE).visit("beta")
        recording.records.append(FINISHED_ROUND)
    recording.write()
    assert counted(profgen, leaves) == {"beta": 2000}


FILTERS = {
    "--pid=1002": {"beta": 2, "delta": 4},
    "--pid=1001,1002": {"alpha": 1, "beta": 2, "delta": 4},
    "--tid=1003": {"delta": 4},
    "--comms=early": {"alpha": 1},
    "--cpu=1": {"beta": 2},
    "--time=1.5,2.5": {"beta": 2},
}


@pytest.mark.parametrize("option", FILTERS)
def test_the_sample_filters_of_perf(profgen, leaves, option):
    recording = Recording(cpu=True)
    recording.start(leaves, comm="early").visit("alpha", 1)
    late = recording.start(leaves, comm="late")
    late.cpu, recording.time = 1, 2 * 10**9
    late.visit("beta", 2)
    recording.time = 3 * 10**9
    late.fork(same_process=True).visit("delta", 4)
    recording.write()
    assert counted(profgen, leaves, option) == FILTERS[option]


@pytest.mark.parametrize(
    "option", ["--cpu=0", "--tid=1001", "--comms=app", "--time=0.5,1.5 2.5,3.5"]
)
def test_a_mapping_replaced_where_a_filter_does_not_look(profgen, mix, leaves, twin, option):
    recording = Recording(cpu=True)
    thread = recording.start(mix)
    main = thread.program.address("main")
    stack = thread.load(leaves, LIBRARY_ADDRESS).visit("alpha")
    thread.sample(main, stack)
    loader = thread.fork(same_process=True)
    loader.cpu, recording.time = 1, 2 * 10**9
    loader.rename("loader")
    loader.load(twin, LIBRARY_ADDRESS)
    recording.time = 3 * 10**9
    thread.sample(main, stack, times=2)
    recording.write()
    assert heads(profgen.text(leaves, option)) == {"alpha": 1}


def test_a_process_id_that_is_used_again(profgen, leaves, twin):
    recording = Recording()
    first, second = recording.start(leaves), recording.start(twin)
    child = first.fork()
    child.sample(UNMAPPED, child.program.visit("alpha"))
    child = second.fork(tid=child.tid)
    child.sample(UNMAPPED, child.program.visit("one"), times=2)
    recording.write()
    assert heads(profgen.text(leaves)) == {"alpha": 1}
    assert heads(profgen.text(twin)) == {"one": 2}


def test_a_library_is_not_taken_for_an_injected_function(profgen, make):
    library = make(f"{CLANG} {LIBRARY} leaves.c", "jitted-math-kernels.so")
    recording = Recording()
    recording.start(library).visit("alpha", 10)
    recording.write()
    assert heads(profgen.text(library)) == {"alpha": 10}

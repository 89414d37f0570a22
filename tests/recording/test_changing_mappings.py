# SPDX-License-Identifier: GPL-2.0-only
"""Seeded random lives of processes: nothing that is remembered outlasts its mapping."""

import os
import random
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import counts_file
from support.binary import PAGE
from support.product import SHIM
from support.profiles import heads
from support.recording import MISC_COMM_EXEC, Recording, Thread

RECORD_EXIT = 4
BASE, PAGES = 0x7F00_0000_0000, 24
KERNEL = 0xFFFF_FFFF_8100_0000
FILES = [f"/nowhere/lib{letter}.so" for letter in "abcd"]
NOWHERE = (None, 0)
CACHED_SPACES = 31  # process IDs this far apart compete for the address cache
# Names that look like the lines in which perf shows a change.
COMMANDS = ["app", "PERF_RECORD_", "a\nb", "PERF_RECORD_COM", ":1/1\n"]


class Lives:
    """Writes a recording, and keeps what it must count to, by a page table for each process."""

    def __init__(self, seed: int, vary_period: bool, steady_records: int = 500):
        self.random = random.Random(seed)
        self.recording = Recording("cycles:upp", "instructions:upp", cpu=True)
        self.vary_period, self.steady_records = vary_period, steady_records
        self.threads: list[Thread] = []
        self.pages: dict[int, dict] = {}
        self.hits, self.stacks, self.branches, self.misses, self.periods = (
            Counter() for _ in range(5)
        )

    def start(self) -> Thread:
        pid = self.recording.new_id()
        thread = Thread(self.recording, pid, pid)
        self.pages[pid] = {}
        self.threads.append(thread)
        self.exec(thread)
        return thread

    def exec(self, thread: Thread) -> None:
        thread.rename(self.random.choice(COMMANDS), MISC_COMM_EXEC)
        self.map(thread, 0, PAGES // 2)
        self.map(thread, PAGES // 2, PAGES // 2 - 1)

    def map(self, thread: Thread, first: int, pages: int) -> None:
        path = self.random.choice([*FILES, "//anon"])
        offset = self.random.choice([first, first, 1])
        thread.mmap(path, BASE + first * PAGE, pages * PAGE, offset * PAGE)
        for page in range(pages):
            self.pages[thread.pid][first + page] = path, (offset + page) * PAGE

    def fork(self, parent: Thread, pid: int | None = None) -> None:
        child = parent.fork(tid=pid)
        self.pages[child.pid] = dict(self.pages[parent.pid])
        self.threads = [*(t for t in self.threads if t.pid != child.pid), child]

    def change(self) -> None:
        thread, other = self.random.choices(self.threads, k=2)
        kind = self.random.randrange(8)
        if kind == 0:
            self.exec(thread)
        elif kind == 1:
            self.fork(thread)
        elif kind == 2 and thread.pid != other.pid:
            self.fork(thread, other.pid)
        elif kind == 3:
            self.threads.append(thread.fork(same_process=True))
        else:
            self.map(thread, self.random.randrange(PAGES), self.random.randint(1, 3))

    def place(self, thread: Thread, address: int) -> tuple:
        path, offset = self.pages[thread.pid].get((address - BASE) // PAGE, NOWHERE)
        return (path, offset + address % PAGE) if path in FILES else NOWHERE

    def address(self, spread: int) -> int:
        if self.random.random() < 0.01:
            return KERNEL
        return BASE + self.random.randrange(PAGES) * PAGE + self.random.randrange(spread)

    def sample(self, thread: Thread, depth: int = 6, spread: int = 2, times: int = 1) -> None:
        event = self.random.choice(list(self.recording.events))
        late = len(self.recording.records) > self.steady_records
        period = self.random.randint(1, 9) if self.vary_period and late else 5
        ip = BASE + self.random.randrange(PAGES) * PAGE
        stack, source = [], ip
        for _ in range(depth):
            follows = self.random.random() < 0.95 and source != KERNEL
            target = source - self.random.choice([0, 8, PAGE]) if follows else self.address(spread)
            source = self.address(spread)
            stack.append((source, target))
        missed = stack[::3]
        thread.sample(ip, stack, event=event, period=period, missed=missed, times=times)

        self.hits[event, self.place(thread, ip)[0]] += times
        self.stacks.update({(event, self.place(thread, target)[0]): times for _, target in stack})
        for branch in stack:
            key = event, *(self.place(thread, end) for end in branch)
            self.branches[key] += times
            self.misses[key] += times * (branch in missed)
            self.periods[key] += times * period


def in_files(counter: Counter) -> dict:
    """Leaves out what lies in no file, and zeros."""
    return {key: n for key, n in counter.items() if n and set(key[1:]) - {None, NOWHERE}}


def check(lives: Lives, path: Path) -> None:
    tables = counts_file.read(path)
    names = [row[-1][0].decode() for row in dict(tables)[counts_file.OBJECTS]]
    files = {number: name for number, name in enumerate(names, 1) if name in FILES}

    def place(value):
        name = files.get(value >> 40)
        return (name, value % 2**40) if name else NOWHERE

    hits, stacks, branches, misses, periods = (Counter() for _ in range(5))
    for tag, rows in tables:
        if tag == counts_file.EVENT:
            event, keys = rows[0][0].decode(), []
        elif tag == counts_file.SHARES:
            for number, ips, led_into in rows:
                hits[event, files.get(number)] += ips
                stacks[event, files.get(number)] += led_into
        elif tag in (counts_file.BRANCHES, counts_file.INTERRUPTIONS):
            for target, distance, _, count, missed, *_ in rows:
                keys.append((event, place(target + distance), place(target)))
                branches[keys[-1]] += count
                misses[keys[-1]] += missed
        elif tag == counts_file.BRANCH_PERIODS:
            for key, (period, _) in zip(keys, rows, strict=True):
                periods[key] += period

    assert in_files(hits) == in_files(lives.hits)
    assert in_files(stacks) == in_files(lives.stacks)
    assert in_files(branches) == in_files(lives.branches)
    assert in_files(misses) == in_files(lives.misses)
    assert in_files(periods) == (in_files(lives.periods) if lives.vary_period else {})


def convert_every_way(profgen, lives: Lives) -> None:
    """With --cpu, each sample's addresses are resolved afresh, after perf's filters."""
    lives.recording.write()
    shim = {"PATH": f"{SHIM.parent}{os.pathsep}{os.environ['PATH']}"}
    driver, plugin, output = profgen.build.driver, profgen.build.plugin, Path("out.counts")
    arguments = ("-o", output)
    profgen.succeeds("--cpu=0", *arguments)
    check(lives, output)
    expected = output.read_bytes()
    for command, env in [
        ((driver, *arguments), {}),
        ((driver, "--time=0,1000", *arguments), {}),
        (profgen.dlfilter(*arguments), {}),
        (("perf", "script", "-s", plugin, "--", *arguments), shim),
        (("perf", "script", "-C0", "-s", plugin, "--", *arguments), shim),
    ]:
        output.unlink()
        result = profgen.command(*command, env=env)
        assert (result.status, result.stdout) == (0, b""), result.stderr
        assert output.read_bytes() == expected, command


@pytest.mark.parametrize("seed", range(4))
def test_mappings_that_change_between_runs_of_samples(profgen, seed):
    lives = Lives(seed, vary_period=seed % 2)
    lives.start()
    lives.start()
    for _ in range(40):
        lives.change()
        # Enough for the extent of a mapping to be learnt, and then used.
        for thread in lives.random.sample(lives.threads, 2) * lives.random.choice([1, 90]):
            lives.sample(thread)
    convert_every_way(profgen, lives)


@pytest.mark.parametrize("seed", range(2))
def test_busy_processes_that_take_the_same_branches_in_other_files(profgen, seed):
    """The addresses of a busy process are translated once, and hold for it alone."""
    lives = Lives(seed, vary_period=seed % 2, steady_records=5000)
    first = lives.start()
    lives.start()
    lives.fork(first)
    lives.fork(first, first.pid + CACHED_SPACES)
    for turn in range(8):
        for thread in lives.threads:
            for stack in range(12):
                lives.random.seed(stack)
                lives.sample(thread, times=150 + 30 * turn)
        lives.random.seed(f"{seed} {turn}")
        lives.map(lives.threads[turn % 4], turn, PAGES // 2)
    convert_every_way(profgen, lives)


@pytest.mark.parametrize(("files", "branches"), [(40, 4), (1, 80_000)])
def test_a_busy_process_with_more_files_or_branches_than_are_remembered(profgen, files, branches):
    recording = Recording(cpu=True)
    thread = Thread(recording, 1, 1)
    starts = [BASE + (n << 20) for n in range(files)]
    for start in starts:
        thread.mmap(f"/nowhere/{start}.so", start, 1 << 20)
    thread.sample(BASE, [(BASE, BASE)], times=300)
    for start in starts * 2:
        for last in range(branches, 0, -4):
            thread.sample(start, [(start + last - n, start + last - n) for n in range(4)])
    recording.write()

    profgen.succeeds("-o", "watched.counts")
    profgen.succeeds("--cpu=0", "-o", "afresh.counts")
    assert Path("watched.counts").read_bytes() == Path("afresh.counts").read_bytes()
    rows = dict(counts_file.read(Path("watched.counts")))[counts_file.BRANCHES]
    assert Counter(row[3] for row in rows) == {300: 1, 2: files * branches}


def test_more_processes_than_are_remembered(profgen):
    lives = Lives(seed=5, vary_period=True)
    steady = lives.start()
    for number in range(4500):
        for thread in [lives.start()] * 3 + [steady]:
            lives.sample(thread, depth=2, spread=PAGE)
        if number % 500 == 0:
            lives.map(steady, number // 500, 2)
    convert_every_way(profgen, lives)


def test_more_branches_than_are_remembered(profgen, leaves):
    """Each of 300,000 branches comes twice, with all the others between."""
    recording = Recording()
    thread = recording.start(leaves)
    thread.mmap(FILES[0], BASE, 1 << 20)
    branches = [(BASE + n, BASE + n) for n in range(300_000, 0, -1)]
    for period in (1, 2):
        for first in range(0, len(branches), 500):
            thread.sample(BASE, branches[first : first + 500], period=period)
    recording.write()

    profgen.succeeds("-o", "out.counts")
    tables = dict(counts_file.read(Path("out.counts")))
    rows = [(row[0] % 2**40, row[3]) for row in tables[counts_file.BRANCHES]]
    assert rows == [(n, 2) for n in range(1, 300_001)]
    assert {row[0] for row in tables[counts_file.BRANCH_PERIODS]} == {3}


@pytest.mark.quick
def test_threads_that_outlive_the_first(profgen):
    """perf 6.12 gives a thread that starts afterwards no mappings. The others keep theirs."""
    lives = Lives(seed=1, vary_period=False)
    first = lives.start()
    first.mmap(FILES[0], BASE, PAGES * PAGE)
    older = first.fork(same_process=True)
    ids = struct.pack("<4IQ", first.pid, 1, first.tid, 1, lives.recording.time)
    first.announce(RECORD_EXIT, 0, ids)
    younger = older.fork(same_process=True)
    for _ in range(100):
        younger.sample(KERNEL, [(BASE + n * PAGE, BASE + n * PAGE) for n in range(PAGES)])
        lives.sample(older)
    lives.recording.write()

    profgen.succeeds("-o", "watched.counts")
    profgen.succeeds("--cpu=0", "-o", "afresh.counts")
    assert Path("watched.counts").read_bytes() == Path("afresh.counts").read_bytes()


@pytest.mark.parametrize(
    "option", ["--pid=1002", "--pi 1002", "-C1", "-fC1", "-c late", "--time 1.5,"]
)
def test_the_filters_of_perf_without_the_driver(profgen, leaves, option):
    recording = Recording(cpu=True)
    recording.start(leaves).visit("alpha")
    late = recording.start(leaves, comm="late")
    late.cpu, recording.time = 1, 2 * 10**9
    late.visit("beta", 2)
    recording.write()

    command = profgen.dlfilter("--binary", leaves, *profgen.TEXT, perf=tuple(option.split()))
    assert profgen.command(*command).status == 0
    assert heads(profgen.OUTPUT.read_text()) == {"beta": 2}

# SPDX-License-Identifier: GPL-2.0-only
"""Laws that hold of any recording, tried on seeded random ones."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import counts_file
from support.binary import Binary
from support.merging import COMPILERS, VIEWS
from support.programs import CLANG, GCC, GXX, MIX, SHAPES
from support.recording import Recording
from support.views import parse_report
from support.walks import Walker

pytestmark = pytest.mark.parametrize("seed", range(4))

PROGRAMS = [f"{CLANG} {MIX}", f"{GCC} {MIX}", f"{GXX} {SHAPES}"]
EVENTS = ["cycles", "branch-misses"]


@dataclass
class Sample:
    record: bytes
    period: int


class Scene:
    """Processes of one program, and samples of them that can be recorded in any selection."""

    def __init__(self, make, seed: int):
        self.chance = chance = random.Random(seed)
        self.binary: Binary = make(PROGRAMS[seed % len(PROGRAMS)])
        self._recording = recording = Recording(EVENTS[seed % len(EVENTS)], chain=True)
        threads = [
            recording.start(self.binary, at=0x5555_0000_0000 + (n << 24), comm=chance.choice("ab"))
            for n in range(3)
        ]
        walkers = [(thread, Walker(thread, chance.getrandbits(32), 0.1)) for thread in threads]
        self._start, now = list(recording.records), recording.time
        self.samples = []
        for _ in range(chance.randrange(100, 300)):
            thread, walker = chance.choice(walkers)
            stack, period = walker.stack(), chance.randrange(1, 2 ** chance.randrange(1, 36))
            recording.time = now  # perf would sort them by time
            thread.sample(
                walker.damaged(stack[0][1] if stack else walker.anywhere()),
                stack,
                callers=[walker.damaged(walker.anywhere()) for _ in range(chance.randrange(6))],
                missed=stack[1::3],
                period=period,
                exact=chance.random() < 0.5,
            )
            self.samples += [Sample(recording.records.pop(), period)] * chance.choice([1, 1, 4])

    def write(self, samples: list[Sample]) -> None:
        self._recording.records = self._start + [sample.record for sample in samples]
        self._recording.write()


@pytest.fixture
def scene(make, seed) -> Scene:
    made = Scene(make, seed)
    made.write(made.samples)
    return made


def every_format(profgen, scene, *source: str) -> dict[str, bytes]:
    arguments = [*source, "--binary", scene.binary]
    for name in COMPILERS + VIEWS:
        arguments += [f"--format={name}", *["--gcc-version=12"] * (name == "gcc"), "-o", name]
        arguments += ["--ignore-stack-samples"] * (name in ("text", "extbinary")) + ["--next"]
    profgen.succeeds(*arguments[:-1])
    return {name: Path(name).read_bytes() for name in COMPILERS + VIEWS}


@pytest.mark.parametrize("skid", ["none", "auto", "5"])
def test_weight_is_conserved(profgen, scene, skid):
    """Neither damaged addresses nor the moving of inexact samples gains or loses any."""

    def view(*options: str) -> str:
        return profgen.succeeds(f"--skid={skid}", *options, "-o", "-").stdout.decode()

    def total(pattern: str, text: str) -> int:
        return sum(map(int, re.findall(pattern, text, re.MULTILINE)))

    periods = sum(sample.period for sample in scene.samples)
    assert total(r" (\d+)$", view("--format=folded")) == periods
    assert total(r" (\d+)$", view("--format=folded", "--weight=samples")) == len(scene.samples)
    assert total(r"^\d+ (\d+)$", view("--format=cachegrind")) == periods
    (section,) = parse_report(view("--format=report")).values()
    assert section.period == periods


def test_order_does_not_matter(profgen, scene):
    before = every_format(profgen, scene)
    scene.write(scene.chance.sample(scene.samples, len(scene.samples)))
    assert every_format(profgen, scene) == before


def test_merging_is_associative(profgen, scene):
    """Any tree of weighted merges gives the counts of the samples, each repeated by its weights."""

    def save(samples: list[Sample], name: str) -> str:
        scene.write(samples)
        profgen.succeeds("--format=counts", "-o", name)
        return name

    hosts = 5
    forest = [
        (scene.samples[n::hosts], save(scene.samples[n::hosts], f"h{n}")) for n in range(hosts)
    ]
    while len(forest) > 1:
        scene.chance.shuffle(forest)
        samples, inputs, name = [], [], f"sum{len(forest)}"
        for _ in range(min(len(forest), scene.chance.choice([2, 2, 3]))):
            (part, file), weight = forest.pop(), scene.chance.choice([1, 1, 2, 3])
            samples += part * weight
            inputs.append(f"--weighted-input={weight},{file}")
        profgen.succeeds("merge", *inputs, "--format=counts", "-o", name)
        forest.append((samples, name))

    ((samples, name),) = forest
    assert Path(name).read_bytes() == Path(save(samples, "direct")).read_bytes()


@pytest.mark.quick
def test_counts_round_trip(profgen, scene):
    """Even by way of a second reader and writer."""
    direct = every_format(profgen, scene)
    tables = counts_file.read(Path("counts"))
    Path("copy").write_bytes(counts_file.seal(counts_file.encode(tables)))
    assert every_format(profgen, scene, "merge", "copy") == direct


def test_raw_profiles_round_trip(profgen, scene):
    flat = "--ignore-stack-samples"
    profgen.succeeds("--binary", scene.binary, flat, "--skip-symbolization", "-o", "raw")
    direct = profgen.text(scene.binary, flat)
    assert profgen.text(scene.binary, "--unsymbolized-profile=raw") == direct

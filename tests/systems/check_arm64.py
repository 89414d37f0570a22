# SPDX-License-Identifier: GPL-2.0-only
"""From record to profile on an AArch64 kernel with its own PMU driver. See arm64.sh.

QEMU's processor takes two cycles for every instruction, so the exact counts of a run in user-mode
QEMU say where the cycles went.
"""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from support import oracle, peers
from support.binary import Binary
from support.commands import BUILD_TIMEOUT, CHECKOUT, run
from support.product import Result
from support.programs import CLANG, MIX, SOURCES
from support.recording import simulate
from support.views import parse_report

ARM_CLANG = f"{CLANG} --target=aarch64-linux-gnu"
# The guest's C library is not the one that user-mode QEMU would load.
STATIC = f"{ARM_CLANG} -fuse-ld=lld -static"
CYCLES_PER_INSTRUCTION = 2
MIX_PERIOD = 211
BURSTS, BRANCHES = 500, 48


class Job:
    """The folder that the guest worked in."""

    def __init__(self, folder: Path):
        self.folder = folder

    def result(self, name: str) -> Result:
        status, out, err = (self.folder / f"{name}.{end}" for end in ("status", "out", "err"))
        assert int(status.read_text()) == 0, err.read_text()
        return Result(0, out.read_bytes(), err.read_text())

    def output(self, name: str) -> str:
        return self.result(name).stdout.decode()


@pytest.fixture(scope="module")
def programs(make) -> dict[str, Binary]:
    return {"sides": make(f"{STATIC} sides.c", "sides"), "mix": make(f"{STATIC} {MIX}", "mix")}


@pytest.fixture(scope="module")
def job(programs, tmp_path_factory) -> Job:
    folder = tmp_path_factory.mktemp("job")
    for file in (*programs.values(), Path(__file__).with_name("arm64.sh")):
        shutil.copy(file, folder)
    oracle.write_inputs(folder)
    lines = (f"{name} {BURSTS} {BRANCHES} {line}\n" for name, line in oracle.PROGRAMS.items())
    (folder / "oracle.commands").write_text("".join(lines))
    command = (CHECKOUT / "scripts/on-system", "--install", "arm64", "sh", "arm64.sh")
    run(*command, cwd=folder, timeout=BUILD_TIMEOUT)
    return Job(folder)


def exact_counts(binary: Binary) -> Counter[int]:
    """How often each instruction runs. Leaves exact.truth."""
    simulate(Path("exact"), "--arch aarch64 --instructions 1000003", binary)
    rows = (line.split() for line in Path("exact.truth").read_text().splitlines())
    return Counter({int(row[0], 16): int(row[1]) for row in rows})


@pytest.mark.parametrize(("name", "mode"), [("sides", "."), ("kernel", "k")])
def test_the_report_is_perfs(job, name, mode):
    (ours,) = parse_report(job.output(f"{name}.report")).values()
    (perfs,) = parse_report(job.output(f"{name}.perf")).values()
    assert (ours.samples, ours.period) == (perfs.samples, perfs.period)
    assert ours.rows == pytest.approx(perfs.rows, abs=0.011)
    assert sum(share for row, share in ours.rows.items() if row[2] == mode) > 50


def test_the_total_and_the_shares_are_the_exact_ones(job, programs):
    exact = exact_counts(programs["sides"])
    (report,) = parse_report(job.output("sides.report")).values()
    assert report.period == pytest.approx(CYCLES_PER_INSTRUCTION * exact.total(), rel=0.02)
    in_leaf = sum(exact[address] for address in programs["sides"].functions["leaf"])
    assert report.symbols["leaf"] == pytest.approx(100 * in_leaf / exact.total(), abs=2)


def test_a_leaf_without_a_frame_has_its_callers(job):
    def callers(text: str, pattern: str) -> Counter[str]:
        found = Counter[str]()
        for match in re.finditer(pattern, text, re.MULTILINE):
            found[match["stack"]] += int(match["count"])
        return found

    stack = r"\b(?P<stack>main;(\w+;)?leaf)"
    ours = callers(job.output("sides.folded"), rf"{stack} (?P<count>\d+)$")
    assert ours == callers(job.output("sides.callers"), rf"^(?P<count>\d+) .*{stack}$")
    shares = {stack: count / ours.total() for stack, count in ours.items()}
    assert shares == pytest.approx({"main;left;leaf": 0.75, "main;right;leaf": 0.25}, abs=0.03)


def test_samples_fall_where_instructions_ran(job, programs):
    exact = exact_counts(programs["mix"])
    rows = re.findall(r"^ *(\w+)-\1:(\d+)$", job.output("mix.addresses"), re.MULTILINE)
    found = Counter({int(address, 16): int(count) for address, count in rows})
    # How long the C library takes to start depends on the environment.
    names = ("table_fill", "table_sort", "ascending", "by_low_byte", "interpret")
    own = [address for name in names for address in programs["mix"].functions[name]]
    samples, runs = (sum(counts[address] for address in own) for counts in (found, exact))
    assert samples == pytest.approx(runs * CYCLES_PER_INSTRUCTION / MIX_PERIOD, rel=0.05)
    assert sum(min(found[at] / samples, exact[at] / runs) for at in own) > 0.85


def test_an_estimated_profile_follows_the_exact_counts(job, programs):
    """The estimate is made for processors whose instructions take unequal times."""
    exact_counts(programs["mix"])
    Path("out.prof").write_text(job.output("mix.profile"))
    score = (CHECKOUT / "tests/tools/score", "lines", programs["mix"], "exact.truth", "out.prof")
    assert float(run(sys.executable, *score).stdout) > 0.55


def test_asking_for_precision_does_not_make_samples_exact(job):
    """Arm's driver accepts :pp, and ignores it."""
    account = job.result("mix.profile").stderr
    assert re.search(r"skid of cycles:upp: 0 exact, [1-9]\d* moved", account), account


def test_record_leads_to_a_profile_that_clang_uses(job):
    assert "recording cycles:pp with" in job.result("record").stderr
    assert " 0 exact" in job.result("recorded").stderr
    entries = peers.apply(ARM_CLANG, SOURCES / "sides.c", job.folder / "recorded.prof").entries
    assert entries["leaf"] > 0


def test_a_streamed_profile_is_counted_by_run_ahead(job):
    assert "bursts of run-ahead" in job.result("streamed").stderr
    entries = peers.apply(ARM_CLANG, SOURCES / "sides.c", job.folder / "streamed.prof").entries
    assert entries["leaf"] == pytest.approx(entries["left"] + entries["right"], rel=0.1)


@pytest.mark.parametrize("language", oracle.PROGRAMS)
def test_bursts_equal_single_steps(job, language):
    oracle.assert_equal(job.output(f"oracle.{language}"), BURSTS)


@pytest.mark.parametrize(
    ("name", "commands"),
    [("system", {"dd", "sha256sum"}), ("cgroup", {"dd"}), ("attached", {"dd"})],
)
def test_record_takes_running_processes(job, name, commands):
    stacks = job.output(name).splitlines()
    found = {stack.partition(";")[0] for stack in stacks}

    assert found >= commands if name == "system" else found == commands
    assert any("vfs_read" in stack for stack in stacks)
    job.result("alive")


def test_run_ahead_keeps_to_a_control_group(job):
    job.result("cgroup-bursts")
    assert set(re.findall(r"(\S+) +run-ahead", job.output("cgroup-branches"))) == {"dd"}

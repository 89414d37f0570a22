# SPDX-License-Identifier: GPL-2.0-only
"""After SIGKILL at any moment, each output is as it was, or whole."""

import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.commands import BUSY_SHELL
from support.walks import wander

EARLIER = b"an earlier profile\n"


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


@pytest.mark.parametrize("system", [{}, {"NO_TMPFILE": "1"}], ids=["local", "without-tmpfile"])
@pytest.mark.parametrize("source", [(), ("merge", "saved.counts")], ids=["perf", "merge"])
def test_at_each_step_of_writing(profgen, make, mix, source, system):
    wander(mix).write()
    profgen.succeeds("-o", "saved.counts")
    replaced, fresh = Path("replaced.svg"), Path("fresh.prof")
    arguments = (*source, "--binary", mix, "-o", replaced, "--next", "-o", fresh)
    profgen.succeeds(*arguments)
    whole = contents(replaced), contents(fresh)

    states, fragments = set(), set()
    for step in itertools.count(1):
        replaced.write_bytes(EARLIER)
        fresh.unlink(missing_ok=True)
        environment = profgen.preloading(make.tool("sudden_death")) | {"FATAL_STEP": str(step)}
        result = profgen.run(*arguments, env=environment | system)
        if result.status == 0:
            break
        assert result.status == -9 or "Killed" in result.errors
        states.add((contents(replaced), contents(fresh)))
        fragments |= {path.read_bytes() for path in Path().glob(".profgen-*")}

    assert (contents(replaced), contents(fresh)) == whole
    assert states == {(EARLIER, None), (whole[0], None)}
    if system:
        assert fragments >= {profile[: len(profile) // 2] for profile in whole}
    else:
        # Only while a file is being replaced has either version another name.
        assert fragments == {EARLIER, whole[0]}


@pytest.mark.quick
def test_a_new_output_leaves_nothing_at_any_step(profgen, make, mix):
    wander(mix).write()
    for step in itertools.count(1):
        environment = profgen.preloading(make.tool("sudden_death")) | {"FATAL_STEP": str(step)}
        if profgen.run("-o", "new.svg", env=environment).status == 0:
            break
        assert os.listdir() == ["perf.data"]
    assert step > 3


def test_record_leaves_nothing(profgen):
    Path("perf.data").write_bytes(EARLIER)
    command = (profgen.build.driver, "record", "sh", "-c", "echo; exec sleep 600")
    process = profgen.start(*command, start_new_session=True)
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGKILL)
    profgen.finish(process)
    assert os.listdir() == ["perf.data"]
    assert Path("perf.data").read_bytes() == EARLIER


def test_record_on_a_file_system_without_tmpfile(profgen, make):
    environment = profgen.preloading(make.tool("sudden_death"), leaks=False) | {"NO_TMPFILE": "1"}
    listing = profgen.succeeds("record", *BUSY_SHELL, "ls", "-a", env=environment).stdout
    assert b".profgen-" in listing
    assert os.listdir() == ["perf.data"]
    assert Path("perf.data").read_bytes().startswith(b"PERFILE2")


def test_the_driver_in_the_middle_of_a_stream(profgen, mix):
    """perf then sees the end of its input, which is not the end of the recording."""
    profgen.OUTPUT.write_bytes(EARLIER)
    process = profgen.start(
        profgen.build.driver, "-i", "-", "--binary", mix, *profgen.TEXT, stdin=subprocess.PIPE
    )
    recording = wander(mix, samples=50)
    recording.records *= 200  # more than the pipes hold, so perf is reading
    process.stdin.write(recording.stream())
    process.stdin.flush()
    process.kill()

    profgen.finish(process)  # waits for perf too, which shares the pipes
    assert profgen.OUTPUT.read_bytes() == EARLIER

# SPDX-License-Identifier: GPL-2.0-only
"""After SIGKILL at any moment, each output is as it was, or whole."""

import itertools
import subprocess
from pathlib import Path

import pytest

from support.walks import wander

EARLIER = b"an earlier profile\n"


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


@pytest.mark.parametrize("source", [(), ("merge", "saved.counts")], ids=["perf", "merge"])
def test_at_each_step_of_writing(profgen, make, mix, source):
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
        result = profgen.run(*arguments, env=environment)
        if result.status == 0:
            break
        assert result.status == -9 or "Killed" in result.errors
        states.add((contents(replaced), contents(fresh)))
        fragments |= {path.read_bytes() for path in Path().glob(".profgen-*")}

    assert (contents(replaced), contents(fresh)) == whole
    assert states == {(EARLIER, None), (whole[0], None)}
    assert fragments >= {profile[: len(profile) // 2] for profile in whole}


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

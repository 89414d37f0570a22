# SPDX-License-Identifier: GPL-2.0-only
"""Whole journeys with the real perf, as users make them. They follow any advice."""

import fcntl
import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import tempfile
import termios
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import peers
from support.commands import run
from support.processes import wait_until
from support.programs import CLANG, FRAMES, GCC, SOURCES

FOLDED = ("--format=folded", "--weight=samples")
# The sanitizer would check each buffer of dd's, and it hangs pgrep.
UNSANITIZED = "env -u LD_PRELOAD"
READS = f"{UNSANITIZED} dd if=/dev/zero of=/dev/null bs=1M count=20000 status=none".split()
SPLIT = "objcopy --only-keep-debug app app.dbg && objcopy -S --add-gnu-debuglink=app.dbg app"
SERVER = f"{CLANG} {FRAMES} -fno-inline server.c server_rules.c"


@pytest.fixture
def spin(make):
    return make(f"{CLANG} {FRAMES} spin.c", "spin")


def unread(pipe) -> int:
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]


@contextmanager
def serving(*command):
    """The test's server, once it is busy."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdin.write(b"1000000000000\n")
            process.stdin.flush()
            wait_until(lambda: not unread(process.stdin))
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("kept", ["-i {}.data", "-o {}.counts"])
@pytest.mark.parametrize("install", ["true", SPLIT], ids=["whole", "split"])
def test_record_edit_rebuild_compare(profgen, kept, install):
    """cp overwrites the file, and so would change a hard link in the cache too."""
    shutil.copy(SOURCES / "stages.c", ".")
    for side in "old", "new":
        build = f"gcc -O1 -g {FRAMES} stages.c -o built && cp built app && rm built"
        run("sh", "-c", f"{build} && {install}")
        profgen.succeeds("record", *kept.format(side).split(), "./app")
        run("sed", "-i", "s/define SLOWDOWN 1/define SLOWDOWN 8/", "stages.c")
    Path("app").unlink()
    old, new = (kept.format(side).split()[1] for side in ("old", "new"))
    text = profgen.succeeds("diff", "--strict", old, new).stdout.decode()

    # From 1 part in 8 to 8 in 15.
    first = next(line for line in text.splitlines() if line[0] != "#").split()
    assert first[-1] == "plan" and float(first[0][:-1]) == pytest.approx(40.8, abs=10)
    assert "unknown in app" not in text


def test_deploy_attach_and_copy_the_recording_home(profgen, make):
    built = make(SERVER, "server")
    Path("host").mkdir()
    run("strip", "-o", "host/service", built)
    with serving("host/service") as server:
        attach = ("record", f"--pid={server.pid}", "--duration=0.5")
        profgen.succeeds(*attach, cwd="host", env={"HOME": str(Path("host").absolute())})
    shutil.move("host/perf.data", "perf.data")
    shutil.rmtree("host")

    assert "--binary" in profgen.command_fails(profgen.build.driver, "-o", profgen.OUTPUT)
    profgen.succeeds("--binary", built, "-o", "server.prof")
    compiler = f"{CLANG} -fno-inline"
    assert peers.apply(compiler, SOURCES / "server_rules.c", "server.prof").entries["surcharge"] > 0
    assert b"price_orders;surcharge " in profgen.succeeds("--binary", built, *FOLDED).stdout


@pytest.mark.parametrize("options", [FOLDED, ()])
def test_a_container_whose_program_has_the_path_of_another(profgen, make, spin, options):
    """A saved recording is read after the container has gone."""
    Path("opt").mkdir()
    shutil.copy(spin, "opt/app")
    inside = 'mount -t tmpfs none opt && cp "$0" opt/app && exec opt/app'
    with serving("unshare", "--mount", "sh", "-c", inside, make(SERVER, "server")) as server:
        result = profgen.succeeds("record", f"--pid={server.pid}", "--duration=0.3", *options)
    stacks = (result if options else profgen.succeeds(*FOLDED)).stdout
    assert b"main;price_orders;surcharge " in stacks


def test_an_ordinary_user(profgen, spin):
    """Needs root, to become one."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in (
            profgen.build.driver,
            profgen.build.plugin,
            profgen.build.folder / "profgen-copy",
            spin,
        ):
            shutil.copy(path, folder)
        shutil.chown(folder, "nobody")
        user = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "./profgen")
        env = {"HOME": name, "ASAN_OPTIONS": "detect_leaks=0"}

        def as_user(*words):
            return profgen.command(*user, *words, cwd=folder, env=env)

        recorded = as_user("record", "sh", "-c", f"./spin first; {shlex.join(READS)}")
        paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        # Only some kernels have a level above 2.
        if recorded.status and paranoid > 2:
            assert "sysctl kernel.perf_event_paranoid=2" in recorded.errors
            return
        assert recorded.status == 0, recorded.stderr
        assert ("record as root" in recorded.warnings) == (paranoid >= 2)
        (folder / "spin").unlink()
        assert b";main;first" in as_user(*FOLDED).stdout
        assert as_user("--binary=spin", "-o", "spin.prof").status == 0


def test_time_in_the_kernel_is_recorded_and_accounted_for(profgen):
    """Needs root."""
    result = profgen.succeeds("record", "--format=json", "--group-by=object", *READS)
    hottest = json.loads(result.stdout)["events"][0]["rows"][0]
    pattern = (
        r"recorded for (\S+) s, with (\S+) s of user and (\S+) s of system time; .* cover (\S+) s"
    )
    elapsed, user, system, covered = map(float, re.search(pattern, result.stderr).groups())

    assert hottest["object"] == "[kernel.kallsyms]"
    assert system > user and elapsed >= system - 0.01
    assert covered == pytest.approx(user + system, rel=0.5)
    assert "perf record" not in result.stderr and "/proc/" not in result.stderr


@pytest.mark.quick
def test_an_event_that_is_named_for_user_code_leaves_out_the_kernel(profgen, spin):
    event = re.search(
        r"recording ([\w-]+)", profgen.succeeds("record", *FOLDED, spin, "first").stderr
    )
    modifiers = "upp" if "cycles:pp" in event.string else "u"
    result = profgen.succeeds(
        "record", f"--perf-event={event[1]}:{modifiers}", *FOLDED, spin, "first"
    )
    assert b"do_syscall" not in result.stdout and b";first" in result.stdout


def test_only_the_command_is_recorded(profgen):
    """perf gives SPE's samples to the process that it was told of, so that must be the command."""
    result = profgen.succeeds("record", "--count=10000", "sh", "-c", "echo $$")
    events = run("perf", "script", "--show-mmap-events", "-F", "comm,pid").stdout
    pid = result.stdout.decode().strip()

    assert set(re.findall(r"^ *(\S+) +(\d+) *$", events, re.MULTILINE)) == {("sh", pid)}
    assert "profgen" not in events and "Zydis" not in events
    assert f"nr: 1 thread: {pid}\n" in run("perf", "script", "-D").stdout


def test_a_jitdump(profgen, make):
    advice = profgen.succeeds("record", make("gcc -O1 -fno-stack-protector jit.c")).warnings
    inject, options = re.search(r"run: (.*), and give perf profgen (.*)", advice).groups()
    run(*inject.replace("RECORDING", "perf.data").split())
    report = profgen.succeeds(*options.split(), "--group-by=line", "--percent-limit=80")
    assert b"rules.lua:42 compiled" in report.stdout


def test_a_larger_buffer(profgen, spin):
    """The advice after a loss."""
    script = (
        f'"$0" first; grep -h perf_event /proc/$({UNSANITIZED} pgrep -nf -- "--pid $$\\$")/maps'
    )
    maps = profgen.succeeds("record", "--mmap-pages=32", "sh", "-c", script, spin).stdout
    start, end = (int(word, 16) for word in maps.split()[0].split(b"-"))
    assert end - start == 33 * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("compiler", "output", "cause"),
    [
        ("clang-22 -O2", "app.prof", "debug info"),
        (CLANG, "app.gcov", "GCC"),
        (CLANG, "app.clusters", "block address map"),
        (f"{GCC} -s", "app.gcov", "debug info"),
    ],
)
def test_a_program_that_cannot_give_the_profile_is_not_run(
    profgen, make, compiler, output, cause, named
):
    program = make(f"{compiler} server.c server_rules.c")
    command = ("--binary", program, "env", program) if named else (program,)
    result = profgen.run("record", "-o", output, *command, feed=b"1\n")

    assert (result.status, result.stdout) == (1, b"")
    assert cause in result.errors
    assert os.listdir() == []

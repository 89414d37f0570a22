# SPDX-License-Identifier: GPL-2.0-only
"""--filter and --weight=FIELD, on real tracepoints. Recording them needs root or tracefs access."""

import re
from pathlib import Path

import pytest

from support.commands import run
from support.product import FAILURE, USAGE
from support.programs import CLANG

ENTER, EXIT = "syscalls:sys_enter_write", "syscalls:sys_exit_write"
EXEC = "sched:sched_process_exec"
RECORD = ("perf", "record", "-q", "--no-bpf-event", "--no-buildid-cache", "-g")
FOLDED = ("--format=folded", "-o", "out.prof")


@pytest.fixture(scope="module")
def program(make):
    return make(f"{CLANG} writes.c", "writes")


@pytest.fixture(scope="module")
def recording(program, tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("tracepoints") / "perf.data"
    run(*RECORD, "-e", f"{ENTER},{EXIT},{EXEC},page-faults", "-o", path, program)
    return path


def total(path="out.prof") -> int:
    return sum(int(line.rpartition(" ")[2]) for line in Path(path).read_text().splitlines())


@pytest.mark.parametrize(
    ("event", "options", "expected"),
    [
        (ENTER, [], 9),
        (ENTER, ["--weight=count"], 1075),
        (ENTER, ["--weight=count", "--filter=fd==20"], 70),
        (ENTER, ["--weight=samples", "--filter", "fd == 20"], 7),
        (ENTER, ["--filter", "fd == 99 || fd == 20 && count > 10"], 1),
        (ENTER, ["--filter", "(fd == 99 || fd == 20) && count <= 0xa"], 8),
        (ENTER, ["--filter", "!(fd & 1)"], 7),
        (EXIT, ["--filter", "ret < 0"], 1),
        (EXIT, ["--filter", "ret == -9"], 1),
        (EXIT, ["--weight=ret"], 1070),
        (EXEC, ["--filter", 'filename ~ "*/writes"'], 1),
        (EXEC, ["--filter", "filename != other"], 1),
    ],
)
def test_fields_choose_and_weigh_samples(profgen, recording, event, options, expected):
    profgen.succeeds("-i", recording, "--perf-event", event, *options, *FOLDED)

    assert total() == expected


@pytest.mark.quick
def test_dropped_samples_are_accounted_for(profgen, recording):
    options = ("--perf-event", EXIT, "--weight=ret", "--filter=ret!=10")
    account = profgen.succeeds("-i", recording, *options, *FOLDED).stderr

    assert re.search(r"7 dropped.*--filter", account)
    assert re.search(r"1 dropped.*ret is negative", account)
    assert " 1 used" in account


@pytest.mark.quick
def test_each_profile_has_its_own_filter(profgen, recording):
    first = ("--perf-event", ENTER, "--filter=fd==20", "-o", "a.folded")
    second = ("--perf-event", ENTER, "--filter=fd==21", "--weight=count", "-o", "b.folded")
    third = ("--perf-event", ENTER, "--filter=fd==20", "-o", "c.folded")
    profgen.succeeds("-i", recording, *first, "--next", *second, "--next", *third)

    assert [total(f"{name}.folded") for name in "abc"] == [7, 1000, 7]


@pytest.mark.parametrize("saved", [False, True])
def test_a_stream_brings_its_formats(profgen, program, saved):
    command = profgen.command(*RECORD, "-e", ENTER, "-o", "-", program)
    Path("stream").write_bytes(command.stdout)

    source = {} if saved else {"feed": command.stdout}
    profgen.succeeds("-i", "stream" if saved else "-", "--weight=count", *FOLDED, **source)
    assert total() == 1075


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--filter=nope==1"], FAILURE, "fd, buf, count"),
        (["--weight=nope"], FAILURE, "no field 'nope'"),
        (["--filter=fd==5"], FAILURE, "--filter"),
        (["--filter=fd=="], USAGE, "expected a value"),
        (["--filter=fd==1 &&"], USAGE, "expected a field"),
        (["--filter=fd=1"], USAGE, "expected =="),
        (["--filter=(fd==1"], USAGE, "expected ')'"),
        (["--filter=fd==1 count==2"], USAGE, "expected &&"),
        (["--filter=fd==one"], USAGE, "is a number"),
    ],
)
def test_faults_are_named(profgen, recording, options, status, words):
    command = (profgen.build.driver, "-i", recording, "--perf-event", ENTER, *options, *FOLDED)

    assert words in profgen.command_fails(*command, status=status)


def test_other_events_have_no_fields(profgen, recording):
    options = ("-i", recording, "--perf-event=page-faults", "--weight=count", *FOLDED)

    assert "not a tracepoint" in profgen.command_fails(profgen.build.driver, *options)

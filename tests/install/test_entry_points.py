# SPDX-License-Identifier: GPL-2.0-only
"""The plugin by --dlfilter, the wrapper, `perf profgen`, and `perf script -s` through the shim."""

import fcntl
import os
import shutil
import subprocess
import termios
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run
from support.processes import wait_until
from support.product import SHIM, USAGE, WRAPPER
from support.profiles import heads

VISITS = {"alpha": 3, "beta": 2}


def first_on_path(*folders: Path) -> dict[str, str]:
    return {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}


def perf_that_echoes() -> Path:
    """Returns its folder."""
    stand_in = Path("bin/perf").absolute()
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\nfor word; do printf "%s\\n" "$word"; done\n')
    stand_in.chmod(0o755)
    return stand_in.parent


@pytest.fixture
def converts(profgen, visits):
    def check(*command, expected=VISITS, **options):
        result = profgen.command(*command, **options)
        assert result.status == 0, result.stderr
        assert result.stdout == b""
        assert heads(profgen.OUTPUT.read_text()) == expected

    return check


@pytest.fixture
def arguments(profgen, leaves):
    return ["--binary", leaves, *profgen.TEXT]


@pytest.mark.quick
def test_dlfilter(profgen, converts, arguments):
    converts(*profgen.dlfilter(*arguments, perf=("-i", "perf.data")))


@pytest.mark.quick
def test_dlfilter_on_a_pipe(profgen, converts, arguments, visits):
    converts(*profgen.dlfilter(*arguments, perf=("-i", "-")), feed=visits.stream())


def test_dlfilter_obeys_the_filters_of_perf(profgen, converts, arguments):
    perf = ("-i", "perf.data", "--time=,1.0000035")
    converts(*profgen.dlfilter(*arguments, perf=perf), expected={"alpha": 2})


@pytest.mark.parametrize(
    "option",
    ["--pid=1", "--tid=1", "--comms=a", "--time=1,2", "--cpu=0", "--itrace=i1us", "--force"],
)
def test_dlarg_refuses_what_only_perf_can_do(profgen, arguments, visits, option):
    command = profgen.dlfilter(*arguments, option, perf=("-i", "perf.data"))
    error = profgen.command_fails(*command, status=USAGE)
    assert option.partition("=")[0] in error
    assert "perf script" in error


def test_dlarg_may_name_only_the_file_that_perf_reads(profgen, converts, arguments):
    shutil.copy("perf.data", "other.data")
    converts(*profgen.dlfilter(*arguments, "--perfdata=./perf.data", perf=("-i", "perf.data")))
    command = profgen.dlfilter(*arguments, "--perfdata=other.data", perf=("-i", "perf.data"))
    assert "other.data" in profgen.command_fails(*command, status=USAGE)


def test_dlarg_has_the_same_parser(profgen, arguments, visits):
    command = profgen.dlfilter(*arguments, "--frobnicate", perf=("-i", "perf.data"))
    error = profgen.command_fails(*command, status=USAGE)
    assert error == profgen.run(*arguments, "--frobnicate").errors


def test_perf_may_stop_the_plugin_without_starting_it(profgen, arguments, visits):
    result = profgen.command(
        *profgen.dlfilter(*arguments, perf=("-i", "perf.data", "--header-only"))
    )
    assert result.status == 0, result.stderr
    assert not profgen.OUTPUT.exists()


def test_perf_lists_the_plugin(profgen):
    command = ("perf", "--exec-path=/nonexistent", "script", "--list-dlfilters")
    result = profgen.command(*command, cwd=profgen.build.folder)
    (row,) = (line for line in result.stdout.decode().splitlines() if "profgen.so" in line)
    assert "profile" in row


def test_the_plugin_exports_only_what_perf_looks_up(build):
    rows = run("nm", "--dynamic", "--defined-only", build.plugin).stdout.splitlines()
    exported = {row.split()[-1] for row in rows if "__odr_asan" not in row}
    hooks = {"start", "filter_event", "filter_event_early", "filter_description"}
    assert exported - {"stop"} == hooks | {"perf_dlfilter_fns"}


def test_the_wrapper(converts, arguments):
    converts(WRAPPER, *arguments)


def test_perf_profgen(profgen, converts, arguments):
    environment = first_on_path(WRAPPER.parent)
    converts("perf", "profgen", *arguments, env=environment)
    command = ("perf", "profgen", "--frobnicate")
    assert "--frobnicate" in profgen.command_fails(*command, status=USAGE, env=environment)


@pytest.fixture
def checkout(build):
    """A built checkout in a folder with an awkward name."""
    folder = Path("check out's $HOME").absolute()
    shutil.copytree(CHECKOUT / "scripts", folder / "scripts")
    (folder / "build").mkdir()
    for product in (build.driver, build.plugin):
        shutil.copy(product, folder / "build")
    return folder


def test_the_wrapper_finds_the_build_through_a_symlink(converts, arguments, checkout):
    Path("link").symlink_to(checkout / "scripts/perf-profgen")
    converts("./link", *arguments, env={"PERF_PROFGEN_DRIVER": ""})


def test_the_wrapper_before_a_build(profgen, checkout):
    shutil.rmtree(checkout / "build")
    wrapper = checkout / "scripts/perf-profgen"
    assert "make" in profgen.command_fails(wrapper, "-h", env={"PERF_PROFGEN_DRIVER": ""})


@pytest.mark.parametrize(
    "form",
    [
        "script -i perf.data -s {}",
        "script -s {} -i perf.data",
        "script -i perf.data -s{}",
        "script -i perf.data --script {}",
        "script -i perf.data --script={}",
        "--no-pager script -i perf.data -s {}",
        "--buildid-dir cache script -i perf.data -s {}",
    ],
)
def test_the_shim(profgen, converts, arguments, form):
    words = [word.format(profgen.build.plugin) for word in form.split()]
    converts("perf", *words, "--", *arguments, env=first_on_path(SHIM.parent))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("option", "restarts"), [("-f", True), ("--comms=app", False), ("--show-task-events", False)]
)
def test_a_bare_perf_restarts_only_where_nothing_else_changes(profgen, visits, option, restarts):
    command = profgen.dlfilter("-q", *profgen.TEXT, perf=(option, "-i", "-"))
    perf = profgen.start(*command, stdin=subprocess.PIPE)
    os.write(perf.stdin.fileno(), visits.stream())
    # perf reads its input only after it has loaded the plugin.
    wait_until(lambda: not any(fcntl.ioctl(perf.stdin, termios.FIONREAD, bytes(4))))
    words = Path(f"/proc/{perf.pid}/cmdline").read_text().split("\0")
    shown = profgen.finish(perf).stdout
    assert heads(profgen.OUTPUT.read_text()) == VISITS
    assert words.count("--show-mmap-events") == restarts
    assert (b"PERF_RECORD_COMM" in shown) == (option == "--show-task-events")


def test_the_shim_finds_a_bare_name_in_its_checkout(converts, arguments, checkout):
    command = ("perf", "script", "-i", "perf.data", "-s", "profgen.so", "--", *arguments)
    converts(*command, env=first_on_path(checkout / "scripts/shim"))


def test_the_driver_works_with_the_shim_on_the_path(profgen, converts, arguments):
    converts(profgen.build.driver, *arguments, env=first_on_path(SHIM.parent, SHIM.parent))


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["script", "-s", "report.py", "--", "a b", ""],
        ["script", "-i", "odd.so", "-F", "ip"],
        ["report", "-s", "x.so"],
        ["record", "--", "script", "-s", "x.so", "--", "*"],
    ],
)
def test_the_shim_changes_no_other_command(words):
    environment = os.environ | first_on_path(SHIM.parent, perf_that_echoes())
    assert run("perf", *words, env=environment).stdout.splitlines() == words

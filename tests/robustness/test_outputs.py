# SPDX-License-Identifier: GPL-2.0-only
"""Outputs are all published or none is, and every run accounts for its samples."""

import os
import re
import resource
import signal
import stat
from pathlib import Path

import pytest

from support.product import FAILURE, READER_LEFT
from support.profiles import heads
from support.recording import MISSED, TAKEN, UNMAPPED, Recording
from support.walks import wander

VISITS = {"alpha": 3, "beta": 2}


def write(profgen, leaves, output, **options):
    return profgen.succeeds("--binary", leaves, "--format=text", "-o", output, **options)


@pytest.mark.quick
def test_a_file_is_replaced_and_not_rewritten(profgen, leaves, visits):
    Path("profile").write_text("old")
    with open("profile") as reader:
        write(profgen, leaves, "profile")
        assert reader.read() == "old"
    assert heads(Path("profile").read_text()) == VISITS
    assert sorted(os.listdir()) == ["perf.data", "profile"]


def test_a_new_file_follows_the_umask(profgen, leaves, visits):
    write(profgen, leaves, "profile", umask=0o027)
    assert stat.S_IMODE(os.stat("profile").st_mode) == 0o640


@pytest.mark.parametrize("exists", [True, False])
def test_a_symlink_is_followed(profgen, leaves, visits, exists):
    Path("store").mkdir()
    if exists:
        Path("store/profile").write_text("old")
    Path("store/latest").symlink_to("profile")
    Path("link").symlink_to("store/latest")
    write(profgen, leaves, "link")
    assert Path("link").is_symlink()
    assert Path("store/latest").is_symlink()
    assert heads(Path("store/profile").read_text()) == VISITS


@pytest.mark.quick
def test_a_fifo_is_written_in_place(profgen, leaves, visits):
    os.mkfifo("fifo")
    with open(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(profgen, leaves, "fifo")
        assert heads(reader.read()) == VISITS
    assert Path("fifo").is_fifo()


@pytest.mark.quick
def test_standard_output_carries_the_profile_alone(profgen, leaves, visits):
    expected = profgen.text(leaves).encode()
    assert write(profgen, leaves, "-").stdout == expected
    assert write(profgen, leaves, "file").stdout == b""

    noisy = ("-i", "perf.data", "--header", "--show-mmap-events")
    command = profgen.dlfilter("--binary", leaves, "--format=text", "-o", "-", perf=noisy)
    assert profgen.command(*command).stdout == expected


@pytest.mark.parametrize("other", ["out.prof", "./out.prof", "link"])
def test_two_profiles_may_not_name_one_output(profgen, leaves, visits, other):
    Path("link").symlink_to("out.prof")
    assert "same output" in profgen.fails(leaves, "--next", "-o", other, status=None)


def test_two_profiles_may_not_share_standard_output(profgen, leaves, visits):
    result = profgen.run("--binary", leaves, "-o", "-", "--next", "-o", "-")
    assert result.status
    assert "same output" in result.errors
    assert not result.stdout


@pytest.mark.parametrize("outputs", [("-", "shown"), ("shown", "-")])
def test_standard_output_may_not_lead_to_another_output(profgen, leaves, visits, outputs):
    with open("shown", "w") as shown:
        arguments = ("--binary", leaves, "-o", outputs[0], "--next", "-o", outputs[1])
        assert "same output" in profgen.run(*arguments, stdout=shown).errors


def test_hard_links_and_the_null_device_are_no_shared_outputs(profgen, leaves, visits):
    Path("first").write_text("old")
    os.link("first", "second")
    more = ("--next", "-o", "/dev/null") * 2 + ("--next", "--format=folded", "-o", "second")
    profgen.succeeds("--binary", leaves, "--format=text", "-o", "first", *more)
    assert heads(Path("first").read_text()) == VISITS
    assert "app;alpha " in Path("second").read_text()


def test_the_recording_is_not_overwritten(profgen, leaves, visits):
    before = Path("perf.data").read_bytes()
    assert "perf.data" in profgen.fails(leaves, "--next", "-o", "perf.data", status=None)
    assert Path("perf.data").read_bytes() == before


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("absent/profile", "No such file"),
        ("perf.data/profile", "Not a directory"),
        ("folder", "Is a directory"),
        ("loop", "symbolic links"),
    ],
)
def test_one_unwritable_output_stops_all(profgen, leaves, visits, output, cause):
    Path("folder").mkdir()
    Path("loop").symlink_to("loop")
    error = profgen.fails(leaves, "--next", "-o", output)
    assert output in error
    assert cause in error


def test_one_failed_profile_stops_all(profgen, leaves, visits):
    assert "cycles" in profgen.fails(leaves, "--next", "--perf-event=cycles", "-o", "second")


def test_a_file_that_cannot_grow(profgen, mix):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

    wander(mix).write()
    assert "File too large" in profgen.fails(mix, preexec_fn=limit)


def test_a_full_device_stops_all(profgen, leaves, visits):
    with open("/dev/full", "wb") as full:
        assert "No space left" in profgen.fails(leaves, "--next", "-o", "-", stdout=full)


@pytest.fixture
def abandoned_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_reader_may_stop_early(profgen, visits, abandoned_pipe):
    profgen.succeeds("-o", "saved.counts")
    driver = profgen.build.driver
    plugin = profgen.dlfilter("--format=report", perf=("-i", "perf.data"))
    for command in [driver], [driver, "merge", "saved.counts"], plugin:
        result = profgen.command(*command, stdout=abandoned_pipe)
        assert (result.status, result.stderr) == (READER_LEFT, "")


def test_a_reader_that_costs_a_file_is_reported(profgen, leaves, visits, abandoned_pipe):
    errors = profgen.fails(leaves, "--next", "-o", "-", stdout=abandoned_pipe)
    assert "the reader of standard output closed it early" in errors


def test_a_failure_in_the_plugin_is_the_exit_status_of_perf(profgen, leaves, visits):
    arguments = ("--binary", leaves, "--perf-event=cycles", *profgen.TEXT)
    command = profgen.dlfilter(*arguments, perf=("-i", "perf.data"))
    assert TAKEN in profgen.command_fails(*command, status=FAILURE)


@pytest.mark.parametrize("form", ["text", "extbinary"])
def test_the_same_counts_give_the_same_bytes(profgen, mix, form):
    for name, seeds in (("forward", [1, 2, 3]), ("backward", [3, 2, 1])):
        recording = Recording()
        for seed in seeds:
            wander(mix, recording, samples=50, seed=seed)
        recording.write(f"{name}.data")
        profgen.succeeds("--binary", mix, "-i", f"{name}.data", f"--format={form}", "-o", name)
    assert Path("forward").read_bytes() == Path("backward").read_bytes()


def test_the_account(profgen, leaves):
    recording = Recording(TAKEN, MISSED)
    thread = recording.start(leaves)
    thread.visit("alpha", 161)
    thread.visit("beta", 17, event=MISSED)
    thread.sample(UNMAPPED, [(UNMAPPED, UNMAPPED)] * 2, times=13)
    thread.sample(thread.program.address("beta"), [], times=11)
    recording.write()

    arguments = ("--binary", leaves, f"--perf-event={TAKEN}", "-o", "app.prof")
    account = profgen.succeeds(*arguments).stderr
    numbers = set(re.findall(r"\b\d+\b", account.replace(str(leaves), "")))
    assert numbers >= {"202", "161", "17", "13", "11"}, account
    assert re.search(r"app\.prof.*extbinary", account)
    assert profgen.succeeds(*arguments, "--quiet").stderr == ""


def test_a_warning_is_given_once(profgen, visits):
    result = profgen.succeeds("-o", "a.folded", "--next", "-o", "b.svg")
    assert result.warnings.count("has no call chains") == 1


def test_more_outputs_than_descriptors(profgen, visits):
    outputs = " --next ".join(f"-o {n}.folded" for n in range(100)).split()
    result = profgen.command("prlimit", "--nofile=50", profgen.build.driver, *outputs)
    assert result.status == 0, result.stderr
    assert set(os.listdir()) == {"perf.data", *(f"{n}.folded" for n in range(100))}

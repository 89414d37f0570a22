# SPDX-License-Identifier: GPL-2.0-only
"""--output-dir writes a profile for each hot object."""

import re
import shutil
from pathlib import Path

import pytest

from support import peers
from support.binary import Binary
from support.commands import run
from support.product import USAGE
from support.profiles import heads
from support.programs import GCC, LIBRARY
from support.recording import LOAD_ADDRESS, Recording


def record(program: Binary, *libraries: tuple[Binary, str, int]) -> None:
    """100 visits to the program, and to one function of each library as many as asked for."""
    recording = Recording()
    thread = recording.start(program)
    thread.visit("alpha", 100)
    for n, (library, function, times) in enumerate(libraries, 1):
        thread.visit(function, times, thread.load(library, LOAD_ADDRESS + (n << 32)))
    recording.write()


def written() -> set[str]:
    return {path.name for path in Path("out").iterdir()}


@pytest.mark.quick
def test_each_equals_a_run_of_its_own(profgen, leaves, twin):
    record(leaves, (twin, "two", 50))
    profgen.succeeds("--output-dir=out", "--format=text")
    assert written() == {"leaves.prof", "libtwin.so.prof"}
    assert Path("out/leaves.prof").read_text() == profgen.text(leaves)
    assert heads(Path("out/libtwin.so.prof").read_text()) == {"two": 50}


@pytest.mark.quick
def test_the_format_follows_each_compiler(profgen, make, leaves):
    record(leaves, (make(f"{GCC} {LIBRARY} leaves.c", "libgnu.so"), "beta", 50))
    profgen.succeeds("--output-dir=out")
    assert written() == {"leaves.prof", "libgnu.so.gcov"}
    assert heads(peers.as_text("out/leaves.prof")) == {"alpha": 100}


def test_cold_objects_are_left_out(profgen, leaves, twin):
    record(leaves, (twin, "two", 1))
    profgen.succeeds("--output-dir=out")
    assert written() == {"leaves.prof"}
    profgen.succeeds("--output-dir=out", "--percent-limit=0")
    assert written() == {"leaves.prof", "libtwin.so.prof"}


def test_objects_of_one_name_stay_apart(profgen, make, leaves, twin):
    other = make(f"{GCC} {LIBRARY} leaves.c", "libtwin.so")
    record(leaves, (twin, "two", 50), (other, "beta", 20))
    profgen.succeeds("--output-dir=out", "--format=text")
    assert heads(Path(f"out/libtwin.so-{twin.build_id}.prof").read_text()) == {"two": 50}
    assert heads(Path(f"out/libtwin.so-{other.build_id}.prof").read_text()) == {"beta": 20}


def test_an_object_without_debug_info_costs_a_warning(profgen, leaves, twin):
    run("objcopy", "--strip-debug", shutil.copy(twin, "libbare.so"))
    record(leaves, (Binary(Path("libbare.so").absolute()), "two", 500))
    assert "no profile of" in profgen.succeeds("--output-dir=out").warnings
    assert written() == {"leaves.prof"}
    command = (profgen.build.driver, "--output-dir=none", "--percent-limit=50")
    assert "the warnings say why" in profgen.command_fails(*command)


def test_it_does_not_share_an_output(profgen, visits):
    Path("out").mkdir()
    command = (profgen.build.driver, "--output-dir=out", "--next", "-o", "out/leaves.prof")
    assert "same output" in profgen.command_fails(*command, status=USAGE)
    assert not written()


def test_it_does_not_replace_the_recording(profgen, visits):
    Path("out").mkdir()
    recording = Path("perf.data").rename("out/leaves.prof")
    before = recording.read_bytes()
    command = (profgen.build.driver, "-i", recording, "--output-dir=out")
    assert "would replace a recording" in profgen.command_fails(*command, status=USAGE)
    assert recording.read_bytes() == before


@pytest.mark.parametrize("option", ["-o=x", "--binary=x", "--format=report"])
def test_options_for_one_object_are_refused(profgen, option):
    command = (profgen.build.driver, "--output-dir=out", option)
    assert "--output-dir" in profgen.command_fails(*command, status=USAGE)


def test_a_file_is_no_folder(profgen, visits):
    command = (profgen.build.driver, "--output-dir=perf.data")
    assert "Not a directory" in profgen.command_fails(*command)


@pytest.mark.parametrize("lbr", [True, False])
@pytest.mark.parametrize("format_name", ["text", "bolt"])
def test_objects_that_call_each_other_get_their_own_rows(profgen, leaves, twin, lbr, format_name):
    recording = Recording("cpu-clock", lbr=lbr, chain=True)
    thread = recording.start(leaves)
    library = thread.load(twin, LOAD_ADDRESS + (1 << 32))
    for image, function, times in (thread.program, "alpha", 7), (library, "two", 5):
        ip, stack = image.address(function), image.visit(function)
        other = (
            library.address("one") if image is thread.program else thread.program.address("beta")
        )
        crossing = [(stack[0][0], other), (other, ip)]
        thread.sample(ip, crossing, callers=[other + 1, ip + 1], times=times, exact=False)
    recording.write()
    options = (f"--format={format_name}", "--ignore-stack-samples")[: 1 + (format_name == "text")]
    said = profgen.succeeds("--output-dir=out", *options).stderr
    for binary in leaves, twin:
        alone = profgen.succeeds("--binary", binary, *options, "-o", "-")
        (path,) = Path("out").glob(f"{binary.path.name}.*")
        assert path.read_bytes() == alone.stdout
        assert re.search(r"\n  12 samples seen.*\n(  (?!next).*\n)*", alone.stderr)[0] in said

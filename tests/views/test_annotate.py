# SPDX-License-Identifier: GPL-2.0-only
"""--format=annotate, against perf annotate; and sources that are not what was built."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from support import scenes
from support.binary import Binary
from support.commands import run
from support.programs import CLANG, SOURCES, marked_line
from support.recording import record
from support.views import CALLS, view

ANNOTATE = ("--format=annotate", "--perf-event=cycles")
STORE = marked_line("calls.c", "store")


def costs(text: str) -> dict[int, tuple[str, str, str]]:
    """Self, total and text, by line."""
    rows = re.findall(r"^(.{9})(.{9}) +(\d+)(?:  (.*))?$", text, re.M)
    return {
        int(line): (own.strip(), total.strip(), code.strip())
        for own, total, line, code in rows
        if "%" in total
    }


def build(compiler: str, text: str = "") -> None:
    Path("calls.c").write_bytes((text or (SOURCES / "calls.c").read_text()).encode())
    run(*compiler.split(), "-O1", "-g", "calls.c", "-o", "app")
    scenes.calls(Binary(Path("app").absolute()))


@pytest.mark.quick
def test_each_line_has_its_own_cost_and_that_of_its_calls(profgen, make):
    scenes.calls(make(CALLS))
    text = view(profgen, *ANNOTATE)

    assert re.findall(r"^== (.*)", text, re.M) == [
        "70.00%, 700 events, in app: leaf",
        "30.00%, 300 events, in app: outer",
    ]
    assert costs(text)[STORE] == ("70.00%", "70.00%", "sink = 1; /* store */")
    assert costs(text)[marked_line("calls.c", "middle")][:2] == ("", "60.00%")
    assert "outer" not in view(profgen, *ANNOTATE, "--top=1")
    assert costs(view(profgen, *ANNOTATE, "--source=0"))[STORE] == ("70.00%", "70.00%", "")


@pytest.mark.parametrize("objdump", ["objdump", "llvm-objdump-22"])
def test_instructions_agree_with_perf_annotate(profgen, make, objdump):
    record(make("gcc -O1 -g stages.c"))
    options = ("--format=annotate", "--disassemble", f"--objdump={objdump}", "--focus=^parse$")
    theirs = run("perf", "annotate", "--stdio", "--no-source", "-s", "parse").stdout

    def sampled(text: str) -> dict[str, float]:
        return {
            at: float(share)
            for share, at in re.findall(r"^ +([\d.]+)(?:%| +:) +([\da-f]{4}):? +[a-z]", text, re.M)
            if float(share)
        }

    ours = view(profgen, *options, "--skid=none")
    assert sampled(ours) == sampled(theirs) != {} and re.search(r" imulq? ", ours)
    corrected = view(profgen, *options)
    assert sampled(corrected) != sampled(ours)
    assert float(costs(corrected)[marked_line("stages.c", "churn")][0][:-1]) > 50


def test_an_objdump_that_cannot_be_run(profgen, make):
    scenes.calls(make(CALLS))
    command = (
        profgen.build.driver,
        *ANNOTATE,
        "--disassemble",
        "--objdump=absent",
        "-o",
        profgen.OUTPUT,
    )
    assert "--objdump" in profgen.command_fails(*command)


@pytest.mark.parametrize(
    ("compiler", "words"),
    [(CLANG, "has changed since the build"), ("gcc", "is newer than the binary")],
)
def test_changed_source_is_said_and_not_shown(profgen, compiler, words):
    build(compiler)
    Path("calls.c").write_text("/* new */\n" + Path("calls.c").read_text())
    os.utime("calls.c", (4e9, 4e9))
    text = view(profgen, *ANNOTATE)

    assert words in text and costs(text)[STORE] == ("70.00%", "70.00%", "")
    assert ("/* store */" in view(profgen, *ANNOTATE, "--source-dir=.")) == (compiler == "gcc")
    Path("calls.c").write_text("short\n")
    assert "has changed" in view(profgen, *ANNOTATE, "--source-dir=.")


def test_source_that_has_moved(profgen):
    build(CLANG)
    Path("my copy").mkdir()
    shutil.move("calls.c", "my copy")
    os.mkfifo("calls.c")

    assert "calls.c, which is missing" in view(profgen, *ANNOTATE)
    assert "/* store */" in view(profgen, *ANNOTATE, "--source-dir=my copy")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_source_as_editors_save_it(profgen, ending):
    build("gcc", "\ufeff" + (SOURCES / "calls.c").read_text().replace("\n", ending).rstrip())
    assert costs(view(profgen, *ANNOTATE))[STORE][2] == "sink = 1; /* store */"


def test_names_and_source_stay_text(profgen):
    scenes.hostile()
    text = view(profgen, "--format=annotate", "--disassemble")

    assert f"in b{scenes.SHOWN}: f{scenes.SHOWN}\n" in text and f"s{scenes.SHOWN}.c" in text
    build("gcc", (SOURCES / "calls.c").read_text().replace("store", "\x1b[2J"))
    assert "\x1b" not in text + view(profgen, *ANNOTATE)


def test_a_fresh_copy_of_the_build_does_not_vouch_for_an_edit(profgen):
    build("gcc")
    for age, name in enumerate(("perf.data", "app", "calls.c"), 2):
        os.utime(name, (time.time() - 10 * age,) * 2)
    shutil.copy("app", "copy")
    assert costs(view(profgen, *ANNOTATE, "--binary=copy"))[STORE][2] == "sink = 1; /* store */"

    Path("calls.c").write_text(Path("calls.c").read_text().replace("sink = 1", "sink = 2"))
    for edited in "before the recording", "after it":
        os.utime("calls.c", (time.time() - (25 if "before" in edited else 5),) * 2)
        text = view(profgen, *ANNOTATE, "--binary=copy")
        assert "may have changed" in text and costs(text)[STORE][2] == ""
        Path("app").unlink(missing_ok=True)


def test_functions_that_have_moved_show_an_edit_whatever_the_times(profgen):
    build("gcc")
    Path("calls.c").write_text("\n" + Path("calls.c").read_text())
    os.utime("calls.c", (1e9, 1e9))
    text = view(profgen, *ANNOTATE)

    assert "has changed since the build" in text and costs(text)[STORE][2] == ""

# SPDX-License-Identifier: GPL-2.0-only
"""`perf profgen check`, with clang's own report as the judge; and --strict."""

import json
import os
import re
import struct
from pathlib import Path

import pytest

from support.binary import Binary
from support.commands import run
from support.product import USAGE
from support.programs import CLANG, FRAMES, GCC, PROBES, SOURCES
from support.recording import Recording, Thread, record, simulate

EDITED = ("interpret", "descend", "table_sort", "table_fill")
FILES = ("mix.c", "mix_table.c")
COMMENTS = "\t/* one */\n\t/* two */\n\t/* three */\n"


def build(compiler: str, name: str, inside: str = "", above: str = "") -> Path:
    """Adds text to each of EDITED: at the top of its body, or before its declaration."""
    pattern = rf"^(\w.*\b({'|'.join(EDITED)})\(.*\n(?:\t.*\n)?{{\n)"
    for file in FILES:
        text = re.sub(pattern, rf"{above}\1{inside}", (SOURCES / file).read_text(), flags=re.M)
        Path(file).write_text(text)
    run(*compiler.split(), f"-I{SOURCES}", *FILES, "-o", name)
    return Path(name).absolute()


def profile(profgen, compiler: str, options: str, recording: str = "") -> None:
    simulate(Path("perf.data"), f"--taken 31 {recording}", build(compiler, "old"))
    profgen.succeeds(*options.split(), "-o", "profile")


def check(profgen, binary, *options: str) -> tuple[float, set[str]]:
    """The share that fits, and the functions that do not."""
    text = profgen.succeeds("check", "profile", "--binary", binary, *options).stdout.decode()
    return float(text.partition("%")[0]), set(re.findall(r"^ +[\d.]+% .*  (\S+)$", text, re.M))


def clangs_report(compiler: str, pattern: str) -> tuple[int, int]:
    flags = ("-fprofile-sample-use=profile", "-mllvm", "-report-profile-staleness")
    said = run(*compiler.split(), f"-I{SOURCES}", *flags, "-c", *FILES).stderr
    rows = re.findall(rf"\((\d+)/(\d+)\) of {pattern}' profile are invalid", said)
    assert len(rows) == len(FILES), said
    return tuple(sum(int(row[i]) for row in rows) for i in (0, 1))


@pytest.mark.parametrize(
    ("compiler", "options", "recording"),
    [
        *((CLANG, options, "") for options in ("--format=extbinary", "--format=text", "--use-md5")),
        (f"{CLANG} {FRAMES}", "--format=extbinary --gen-cs-nested-profile=0", "-g"),
        (f"{CLANG} {FRAMES}", "--format=text --gen-cs-nested-profile=0", "-g"),
        *((GCC, f"--format=gcc --gcc-version={version}", "") for version in (11, 12, 16)),
    ],
)
def test_comments_atop_hot_functions_are_found(profgen, compiler, options, recording):
    profile(profgen, compiler, options, recording)

    assert check(profgen, "old", "--strict") == (100, set())
    assert check(profgen, build(compiler, "moved", above=COMMENTS), "--strict") == (100, set())
    fit, stale = check(profgen, build(compiler, "new", inside=COMMENTS))
    # GCC works out descend() as it compiles.
    assert stale == set(EDITED) - {"descend" * (compiler == GCC)} and fit < 70
    failed = profgen.run("check", "profile", "--binary=new", "--strict")
    assert failed.status == 1 and "is stale" in failed.warnings and "--strict" in failed.errors


@pytest.mark.quick
def test_clang_too_finds_that_the_calls_moved(profgen):
    """Even with no edit it doubts one, as the two static step()s share a profile."""
    profile(profgen, CLANG, "--format=extbinary")
    ours, clangs = [], []
    for inside in ("", COMMENTS):
        text = profgen.succeeds("check", "profile", "--binary", build(CLANG, "new", inside)).stdout
        ours.append(int(re.search(rb"(\d+) of \d+ calls have moved", text)[1]))
        clangs.append(clangs_report(CLANG, "callsites")[0])

    assert ours[0] == 0 and clangs[0] <= 1
    assert ours[1] == clangs[1] - clangs[0] > len(EDITED)


@pytest.mark.parametrize("options", ["--format=extbinary", "--format=text", "--use-md5"])
def test_probes_survive_comments_but_not_a_new_branch(profgen, options):
    compiler = f"{CLANG} {PROBES}"
    profile(profgen, compiler, options)

    assert check(profgen, build(compiler, "new", COMMENTS), "--strict") == (100, set())
    assert clangs_report(compiler, "functions")[0] == 0
    branch = '\tstatic volatile int never;\n\tif (never)\n\t\t__asm__("nop");\n'
    assert check(profgen, build(compiler, "new", branch))[1] == set(EDITED)
    assert clangs_report(compiler, "functions")[0] >= len(EDITED) - 1
    assert PROBES in profgen.run("check", "profile", "--binary", build(CLANG, "bare")).errors


@pytest.mark.quick
def test_a_renamed_function(profgen):
    profile(profgen, CLANG, "--format=text")
    renamed = build(f"{CLANG} -Dinterpret=execute", "new")

    said = profgen.succeeds("check", "profile", "--binary", renamed, "--top=1").stdout.decode()
    assert said.splitlines()[-1].endswith("100%  it is gone or renamed     interpret")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff# a comment\n\n" + text.replace("\n", " \t\n").rstrip(),
    ],
)
def test_text_as_editors_save_it(profgen, save):
    profile(profgen, CLANG, "--format=text")
    wanted = check(profgen, build(CLANG, "new", COMMENTS))
    Path("profile").write_bytes(save(Path("profile").read_text()).encode())

    assert check(profgen, "new") == wanted


@pytest.mark.parametrize("options", ["--format=extbinary", "--format=gcc --gcc-version=16"])
def test_a_cut_profile_is_an_error(profgen, options):
    profile(profgen, CLANG, options)
    Path("profile").write_bytes(Path("profile").read_bytes()[:-40])

    assert "cut short" in profgen.run("check", "profile", "--binary=old").errors


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", USAGE, "check PROFILE --binary=NEW"),
        ("empty", USAGE, "check PROFILE --binary=NEW"),
        ("empty --binary=BINARY -o out", USAGE, "no meaning for perf profgen check"),
        ("absent --binary=BINARY", 1, "cannot read absent"),
        ("empty --binary=BINARY", 1, "is empty"),
        ("BINARY --binary=BINARY", 1, "no sample profile"),
        ("words --binary=BINARY", 1, "line 2 is not"),
    ],
)
def test_refusals(profgen, leaves, line, status, words):
    Path("empty").touch()
    Path("words").write_text("main:1:1\n\t1: 1\n")
    result = profgen.run("check", *line.replace("BINARY", str(leaves)).split())

    assert result.status == status and words in result.errors


@pytest.mark.parametrize(("period", "thin"), [(20011, True), (53, False)])
@pytest.mark.parametrize("event", ["--no-lbr --instructions", "--spe"])
def test_a_thin_estimate_is_said_and_fails_when_strict(profgen, mix, event, period, thin):
    simulate(Path("perf.data"), f"{event} {period // 5 if 'spe' in event else period}", mix)
    warnings = profgen.succeeds(*profgen.TEXT).warnings

    assert bool(re.search(r"is thin.* record about \d+ times as long", warnings)) == thin
    if thin:
        assert "nothing was written" in profgen.fails(mix, "--strict")
    assert profgen.text(mix, "--strict", *["--profile-density-threshold=0"] * thin)


@pytest.mark.parametrize(("samples", "thin"), [(15_000, True), (20_000, False)])
def test_many_samples_are_enough_though_their_halves_differ(profgen, make, samples, thin):
    names = [f"f{number}" for number in range(2500)]
    Path("many.c").write_text("".join(f"int {name}(int n) {{ return n + 1; }}\n" for name in names))
    run(*CLANG.split(), "-shared", "many.c", "-o", "many")
    recording = Recording("instructions:upp", lbr=False)
    thread = recording.start(Binary(Path("many").absolute()))
    for name in names:
        thread.sample(thread.program.address(name), times=samples // len(names))
    recording.write()
    result = profgen.succeeds("--binary=many", *profgen.TEXT, "-v")

    assert int(re.search(r"agree on (\d+)% of", result.stderr)[1]) < 90
    assert ("record about 2 times as long" in result.warnings) == thin
    assert ("is thin" in result.warnings) == thin


@pytest.mark.parametrize(("samples", "thin"), [(20, True), (100, False)])
def test_a_few_samples_are_thin_though_their_halves_agree(profgen, leaves, samples, thin):
    recording = Recording("instructions:upp", lbr=False)
    thread = recording.start(leaves)
    thread.sample(thread.program.address("alpha"), times=samples)
    recording.write()
    result = profgen.succeeds(*profgen.TEXT, "-v")

    assert "agree on 100% of the counts" in result.stderr
    assert ("is thin" in result.warnings) == thin
    assert ("record about 5 times as long" in result.warnings) == thin
    assert profgen.run(*profgen.TEXT, "--strict").status == thin


@pytest.mark.parametrize(("lost", "worrying"), [(2, False), (50, True)])
def test_lost_records_are_counted(profgen, leaves, lost, worrying):
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("alpha", 100)
    record_lost = 2
    thread.announce(record_lost, 0, struct.pack("<QQ", 1, lost))
    recording.write()

    assert f"{lost} more records were lost" in profgen.succeeds().stderr
    assert profgen.run("--strict").status == worrying


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("announced", "expected"), [(0, 50), (7, 50), (60, 60)])
def test_the_totals_at_the_end_count_each_loss_once(profgen, leaves, announced, expected, stream):
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("alpha", 100)
    record_lost, record_lost_samples, by_bpf_filter = 2, 13, 1 << 15
    thread.announce(record_lost, 0, struct.pack("<QQ", 1, announced))
    for misc, lost in ((0, 20), (by_bpf_filter, 1000), (0, 30)):
        thread.announce(record_lost_samples, misc, struct.pack("<Q", lost))
    path = recording.write()
    if stream:
        path.write_bytes(recording.stream())

    assert f"{expected} more records were lost" in profgen.succeeds().stderr
    assert "--strict makes a failure" in profgen.fails(leaves, "--strict")


def test_the_end_of_another_record_is_no_total(profgen, leaves):
    """Its process and thread read as the type and the size of one."""
    recording = Recording()
    thread = recording.start(leaves)
    thread.visit("alpha", 100)
    Thread(recording, pid=13, tid=24 << 16 | 1).rename("last")
    recording.write()

    assert json.loads(profgen.succeeds("--format=json").stdout)["account"]["lost"] == 0


def losses_in_perfs_dump(path: Path | str) -> tuple[int, ...]:
    """Those announced on the way, and the totals."""
    dump = run("perf", "script", "-D", "-F", "ip", "-i", path).stdout
    return tuple(
        sum(map(int, re.findall(rf"PERF_RECORD_{kind}: id:\d+:? lost(?: samples )?:(\d+)", dump)))
        for kind in ("LOST", "LOST_SAMPLES")
    )


def test_the_last_of_several_files_is_not_charged_with_all_losses_if_its_header_tells(profgen):
    work = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"
    stall = f"kill -STOP $PPID; {work}; kill -CONT $PPID; sleep 0.2; {work}"
    switch = "kill -USR2 $PPID; until [ -e perf.data.2* ]; do sleep 0.05; done"
    options = "-g -c 100000 --mmap-pages=1 --switch-output"
    # Each CPU announces its own losses, with its next record.
    pinned = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    record(*pinned, "sh", "-c", f"{stall}; {switch}; {work}", options=options)
    last = max(Path().glob("perf.data.2*"))
    announced, totals = losses_in_perfs_dump(last)
    assert announced < totals
    # perf 7.3 stores no options.
    header = run("perf", "report", "--header-only", "-i", last).stdout

    account = json.loads(profgen.succeeds("-i", last, "--format=json").stdout)["account"]
    assert account["lost"] == (None if "--switch-output" in header else totals)


@pytest.mark.parametrize("options", ["", "-z", "--threads", "--sample-cpu -e page-faults:u"])
def test_the_losses_of_a_recorder_that_stalled_equal_perfs(profgen, options):
    work = "i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done"
    stall = f"kill -STOP $PPID; {work}; kill -CONT $PPID"
    # A loss is announced by the next record that fits, and the last may have none.
    options = f"-g -c 100000 --mmap-pages=1 {options}"
    record("sh", "-c", f"{stall}; {work}; {stall}", options=options)
    announced, totals = losses_in_perfs_dump("perf.data")

    account = json.loads(profgen.succeeds("--format=json").stdout)["account"]
    assert account["lost"] == max(announced, totals) > 0

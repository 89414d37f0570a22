# SPDX-License-Identifier: GPL-2.0-only
"""The syntax of options, and their documentation."""

import re
import shutil
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run
from support.product import USAGE
from support.profiles import heads, hits
from support.recording import Recording


@pytest.mark.quick
@pytest.mark.parametrize(
    "line",
    [
        "--binary={} --perfdata=in.data --format=text --output=out",
        "--binary {} --perfdata in.data --format text --output out",
        "-binary={} -perfdata in.data -format=text -output out",
        "-o out --format=text -i in.data --binary={}",
        "--o=out --format=text --i in.data --binary={}",
        "--binary={} -o first --next --format=text -o out -i in.data",
    ],
)
def test_spellings(profgen, leaves, visits, line):
    Path("perf.data").rename("in.data")
    profgen.succeeds(*(word.format(leaves) for word in line.split()))
    assert heads(Path("out").read_text()) == {"alpha": 3, "beta": 2}


@pytest.mark.parametrize(
    ("value", "on"), [("", True), ("=1", True), ("=true", True), ("=0", False), ("=false", False)]
)
def test_booleans(profgen, leaves, visits, value, on):
    assert hits(profgen.text(leaves, f"--leading-ip-only{value}"))["alpha"] == (3 if on else 6)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--frobnicate", "--frobnicate"),
        ("--leading", "--leading"),
        ("stray", "stray"),
        ("--binray=app", "did you mean --binary?"),
        ("--perf_event=x", "did you mean --perf-event?"),
        ("--perf-eventss=x", "did you mean --perf-events?"),
        ("--outptu-dirs=x", "did you mean --output-dir?"),
        ("--pid=app", "use --comms"),
        ("--tid=12x", "--tid takes numbers"),
        ("--pid=,", "--pid takes numbers"),
        ("--tap", "--help-all lists"),
        ("recrod", "did you mean perf profgen record"),
        ("merge", "did you mean perf profgen merge"),
        ("--leading-ip-only=yes", "--leading-ip-only"),
        ("--leading-ip-only=", "--leading-ip-only"),
        ("--leading-ip-only true", "true"),
        ("-iperf.data", "-iperf.data"),
        ("--perf-event", "--perf-event"),
        ("--perf-event --next", "--perf-event"),
        ("-o again", "--next"),
        ("--perf-event=", "--perf-event"),
        ("--next -o other --format=xml", "xml"),
        ("--sample-period=0", "--sample-period"),
        ("--sample-period=-1", "--sample-period"),
        ("--sample-period=1e3", "--sample-period"),
        ("--sample-period=18446744073709551616", "--sample-period"),
        ("--show-disassembly-only", "--show-disassembly-only"),
        ("--perfscript=perf.script", "--perfscript"),
        ("--unsymbolized-profile=raw -i perf.data", "--unsymbolized-profile"),
    ],
)
def test_bad_usage(profgen, leaves, visits, line, named):
    assert named in profgen.fails(leaves, *line.split(), status=USAGE)


@pytest.mark.quick
def test_a_value_after_an_equals_sign_may_look_like_an_option(profgen, leaves, visits):
    shutil.copy("perf.data", "./--force")
    profgen.succeeds("--binary", leaves, "--perfdata=--force", "--format=text", "--output=--next")
    assert heads(Path("--next").read_text()) == {"alpha": 3, "beta": 2}


def test_force_and_itrace_reach_perf(profgen, leaves, visits):
    spy = Path("bin/perf").absolute()
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >words\nexec {shutil.which("perf")} "$@"\n')
    spy.chmod(0o755)
    text = profgen.text(leaves, "--force", "--itrace=i10usl", env={"PATH": str(spy.parent)})
    assert heads(text) == {"alpha": 3, "beta": 2}
    for_perf = re.sub(r"--dlarg[ =]\S+", "", Path("words").read_text()).split()
    assert {"--force", "--itrace=i10usl"} <= set(for_perf)


@pytest.mark.parametrize(
    "option",
    [
        "--pid=1001\n1002",
        "--pid=1001 1002",
        "--tid= 1001, 1002,",
        "--comms=Web Content, a-very-long-command-name",
        "--comms=a-very-long-com\nWeb Content ",
    ],
)
def test_lists_as_people_and_pgrep_write_them(profgen, leaves, option):
    recording = Recording()
    for comm, function in ("Web Content", "alpha"), ("a-very-long-com", "beta"), ("Web", "delta"):
        recording.start(leaves, comm=comm).visit(function)
    recording.write()
    assert heads(profgen.text(leaves, option)) == {"alpha": 1, "beta": 1}
    assert "--comms" not in profgen.succeeds(option).warnings


@pytest.mark.parametrize("output", ["a.svg", "a.prof"])
def test_a_mistyped_command_beside_a_good_one(profgen, leaves, output):
    recording = Recording()
    recording.start(leaves, comm="app").visit("alpha")
    recording.write()
    warnings = profgen.succeeds("--comms=ap,app, a-very-long-command-name", "-o", output).warnings
    assert re.findall("'(.*?)' in --comms", warnings) == ["ap", "a-very-long-command-name"]


def test_messages_call_standard_output_by_its_name(profgen, leaves, visits):
    sparse = ("--format=text", "--profile-density-threshold=1e9")
    assert "standard output: the profile's density" in profgen.succeeds(*sparse).warnings
    failed = profgen.run("-o", "a.svg", "--next", "--format=text", "--perf-event=absent")
    assert "standard output: " in failed.errors


@pytest.mark.parametrize(
    ("option", "heeded_by", "ignored_by"),
    [
        ("--top=1", "stacks", "report"),
        ("--group-by=line", "report", "stacks"),
        ("--percent-limit=50", "report", "flamegraph"),
        ("--children", "report", "pprof"),
    ],
)
def test_a_view_that_ignores_an_option_says_so(profgen, visits, option, heeded_by, ignored_by):
    name = option.partition("=")[0]
    assert name not in profgen.succeeds(option, f"--format={heeded_by}").warnings
    warning = f"ignores {name}, which is for --format={heeded_by}"
    arguments = (option, f"--format={ignored_by}", "-o", "out")
    assert profgen.succeeds(*arguments).warnings.count(warning) == 1
    assert warning in profgen.command(*profgen.dlfilter(*arguments)).warnings


def test_a_name_that_promises_another_kind_of_file(profgen, visits):
    assert "--format=report" in profgen.succeeds("-o", "out.txt").warnings
    for meant in "-o app.prof", "-o app-1.2", "-o out.pb.gz", "--format=extbinary -o also.txt":
        assert "--format" not in profgen.succeeds(*meant.split()).warnings
    assert Path("out.txt").read_bytes() == Path("app.prof").read_bytes()


def test_version_needs_no_recording(profgen):
    assert re.fullmatch(rb"perf-profgen \d+\.\d+\S*\n", profgen.succeeds("--version").stdout)


def test_help_and_the_manual_name_the_same_options(profgen):
    def options(pattern, text):
        rows = re.findall(pattern, text, re.MULTILINE)
        return {name for row in rows for name in re.findall(r"(?<![\w-])--?[a-z][\w-]*", row)}

    in_help = options(r"^ {1,6}(-.*?)(?:  |$)", profgen.succeeds("--help-all").stdout.decode())
    in_manual = options(r"^\| (`-.*?) \|", (CHECKOUT / "docs/options.md").read_text())
    assert in_help >= {"-i", "-o", "--binary", "--next", "--leading-ip-only", "--debug-dir"}
    assert in_help == in_manual


def test_the_manual_has_a_verdict_on_every_option_of_the_peer(profgen):
    manual = (CHECKOUT / "docs/llvm.md").read_text()
    rows = re.findall(r"^\| (`-.*?) \| (Same|Different|Absent) \|", manual, re.MULTILINE)
    verdicts = {name: verdict for names, verdict in rows for name in re.findall(r"--[\w-]+", names)}
    peers = set(re.findall(r"^  (--[\w-]+)", run("llvm-profgen-22", "--help").stdout, re.MULTILINE))
    assert "--binary" in peers
    assert peers <= verdicts.keys()
    for name, verdict in verdicts.items():
        said = profgen.command(profgen.build.driver, name, "-h").stderr
        assert "unknown option" not in said
        assert ("that we lack" in said) == (verdict == "Absent"), name


def test_every_hidden_option_about_profiles_works_or_is_refused_by_name(profgen):
    listed = re.findall(r"^ +--([\w-]+)", run("opt-22", "--help-hidden").stdout, re.MULTILINE)
    own = run("strings", "/usr/lib/llvm-22/bin/llvm-profgen").stdout.split()
    names = {name for name in listed if re.match("(sample-)?profile-|csspgo", name)}
    names |= {name for name in own if re.fullmatch(r"(csspgo|csprof|profile)(-[a-z]+)+", name)}
    assert len(names) > 50
    for name in sorted(names):
        result = profgen.run(f"--{name}=1", "-h")
        assert not result.status or re.search(rf"--{name} .*: \S+ \w+", result.errors), name


def test_the_common_tasks_fit_a_screen(profgen):
    lines = profgen.succeeds("-h").stdout.decode().splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80 and "--help-all" in lines[-1]

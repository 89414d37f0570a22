# SPDX-License-Identifier: GPL-2.0-only
"""`make install` and `make uninstall`, and each thing that they install."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.commands import run
from support.installs import Installed, files, make_command, run_make
from support.profiles import heads, hits
from support.programs import CLANG
from support.recording import record_command

AWKWARD = 'it\'s a "prefix" & `more` \\|}'


@pytest.fixture
def script(installed) -> list[str]:
    return ["perf", f"--exec-path={installed.prefix}/lib/perf-profgen", "script"]


@pytest.fixture
def usage(profgen) -> str:
    return profgen.succeeds("--help-all").stdout.decode()


def long_options(usage: str) -> set[str]:
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", usage, re.MULTILINE))


@pytest.mark.quick
def test_the_variables_place_every_file(as_built, tmp_path):
    names = ("bindir", "libdir", "libexecdir", "datadir", "mandir", "docdir", "completiondir")
    places = [f"DESTDIR={tmp_path}/a stage", "prefix=/unused", *(f"{n}=/{n}" for n in names)]
    run_make(*as_built, "install", *places, umask=0o077)
    stage = tmp_path / "a stage"
    assert {"docdir/options.md", "docdir/flamegraph.svg"} < files(stage)
    assert {name for name in files(stage) if not name.startswith("docdir/")} == {
        "bindir/perf-profgen",
        "completiondir/perf-profgen",
        "datadir/cmake/PerfProfgen/PerfProfgenConfig.cmake",
        "datadir/perf-profgen/profgen.mk",
        "datadir/perf-profgen/rustc-wrapper",
        "libdir/perf-profgen/dlfilters/profgen.so",
        "libdir/perf-profgen/scripts/profgen/bin/profgen-record",
        "libdir/perf-profgen/scripts/profgen/bin/profgen-report",
        "libexecdir/perf-profgen/profgen",
        "libexecdir/perf-profgen/profgen-copy",
        "libexecdir/perf-profgen/profgen.so",
        "libexecdir/perf-profgen/shim/perf",
        "mandir/man1/perf-profgen.1",
    }
    assert {path.stat().st_mode & 0o777 for path in stage.rglob("*")} == {0o644, 0o755}
    assert not any(b"a stage" in (stage / name).read_bytes() for name in files(stage))


@pytest.mark.parametrize("variable", ["prefix", "PREFIX"])
def test_under_the_prefix_of_perf_the_plugin_is_in_its_folder(as_built, tmp_path, variable):
    core = Path(run("perf", "--exec-path").stdout.strip())
    run_make(*as_built, "install", f"DESTDIR={tmp_path}", f"{variable}={core.parents[1]}")
    assert Path(f"{tmp_path}{core}/dlfilters/profgen.so").is_file()


@pytest.mark.parametrize("place", ["prefix=~/.local", "prefix=here", "perfexecdir=core"])
def test_a_relative_place_is_refused(as_built, tmp_path, place):
    command = make_command(*as_built, "install", f"DESTDIR={tmp_path}/", place)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode and "not an absolute path" in done.stderr
    assert not files(tmp_path)


@pytest.mark.quick
def test_uninstall_removes_ours_and_nothing_else(installed, as_built):
    others = {"bin/other", "lib/perf-profgen/dlfilters/other.so"}
    for name in others:
        (installed.prefix / name).touch()
    for target in ("install", "uninstall", "uninstall"):
        run_make(*as_built, target, f"prefix={installed.prefix}")
    assert files(installed.prefix) == others
    left = [path.relative_to(installed.prefix) for path in installed.prefix.rglob("*profgen*")]
    assert left == [Path("lib/perf-profgen")]


def test_a_moved_tree_with_awkward_names(profgen, as_built, tmp_path, visits):
    first = tmp_path / AWKWARD
    run_make(*as_built, "install", f"prefix={first}", f"libexecdir={first}/$$HOME {AWKWARD}")
    Installed(profgen, first.rename(tmp_path / "moved")).converts_visits("perf", "profgen")


def test_perf_finds_the_plugin_by_name(installed, script, visits):
    assert re.search(r"profgen\.so +\w", installed.output(*script, "--list-dlfilters"))
    installed.converts_visits(*script, "-i", "perf.data", "--dlfilter", "profgen.so", "--dlarg")


def test_the_shim(installed, visits):
    shim = installed.prefix / "libexec/perf-profgen/shim/perf"
    installed.converts_visits(shim, "script", "-i", "perf.data", "-s", "profgen.so", "--")


def test_perf_lists_the_script(installed, script):
    assert re.search(r"profgen +turn samples", installed.output(*script, "--list"))


def test_script_report(installed, script, visits):
    installed.output(*script, "report", "profgen", "--format=text", "-o", "a b.prof")
    assert heads(Path("a b.prof").read_text()) == {"alpha": 3, "beta": 2}


def test_script_record(installed, script, make):
    _, _, *arguments = record_command(make(f"{CLANG} spin.c", "spin"), "first")
    installed.output(*script, "record", "profgen", "--", *arguments)
    profile = installed.output(*script, "report", "profgen", "--format=text", "--leading-ip-only")
    assert hits(profile)["first"] > 5


def test_script_in_live_mode(installed, script, make):
    report = installed.output(*script, "profgen", make(f"{CLANG} spin.c", "spin"), "first")
    assert re.search(r"%.* first$", report, re.MULTILINE)


def test_the_manual_page(installed, usage):
    page = installed.output("env", "MANWIDTH=200", "perf", "profgen", "--help")
    assert long_options(usage) <= set(re.findall(r"--[\w-]+", page))
    forms = re.findall(r"^(?:usage:)? +(perf profgen .*)", usage, re.MULTILINE)
    assert len(forms) >= 3
    assert all(form in page for form in forms)
    assert installed.output("perf", "profgen", "--version").strip() in page
    assert not re.search(r"@[A-Z]+@|`|\]\(|\| ", page), "a placeholder or Markdown is left"
    source = installed.prefix / "share/man/man1/perf-profgen.1"
    assert run("groff", "-man", "-ww", "-z", source).stderr == ""


@pytest.fixture
def complete(installed):
    """Types a line into an interactive bash, and returns the words that the line then has."""
    ours = installed.prefix / "share/bash-completion/completions/perf-profgen"
    setup = f". /usr/share/bash-completion/bash_completion; . {shlex.quote(str(ours))}\n"

    def words(keys: str) -> list[str]:
        typed = f"{setup}{keys}\x01printf '%s\\n' \n".encode()
        shell = ("env", "TERM=vt100", "INPUTRC=/dev/null", "bash", "--norc", "-i")
        return installed.output(*shell, feed=typed).splitlines()

    return words


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("perf profg", "perf profgen"),
        ("perf profgen rec", "perf profgen record"),
        ("perf profgen mer", "perf profgen merge"),
        ("perf profgen merge a", "perf profgen merge 'a host.counts'"),
        ("perf profgen merge --weighted", "perf profgen merge --weighted-input="),
        ("perf profgen record --mis", "perf profgen record --misses"),
        ("perf profgen record --pid=1 -- readel", "perf profgen record --pid=1 -- readelf"),
        ("perf profgen --format=cou", "perf profgen --format=counts"),
        ("perf profgen --group-by li", "perf profgen --group-by line"),
        ("perf profgen --binary=a", "perf profgen '--binary=a host.counts'"),
        ("perf profgen -i a", "perf profgen -i 'a host.counts'"),
        ("perf profgen --debug-dir=a", "perf profgen --debug-dir=a"),
        ("perf profgen --debug-dir=my", "perf profgen '--debug-dir=my prefix/'"),
        ("perf-profgen --leading", "perf-profgen --leading-ip-only"),
        ("perf annot", "perf annotate"),
        ("perf script --list-dl", "perf script --list-dlfilters"),
    ],
)
def test_completion(complete, typed, completed):
    Path("a host.counts").touch()
    assert complete(f"{typed}\t") == shlex.split(completed)


def test_completion_offers_every_option_and_format(complete, usage):
    insert_all = "\x1b*"
    options = complete(f"perf profgen --{insert_all}")[2:]
    assert {option.rstrip("=") for option in options} == long_options(usage)
    formats = complete(f"perf profgen --format {insert_all}")[3:]
    assert sorted(formats) == sorted(re.findall(r"[\w-]+", usage.partition("Formats:")[2]))

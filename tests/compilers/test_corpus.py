# SPDX-License-Identifier: GPL-2.0-only
"""Language features, recorded and rebuilt. Each compiler says itself which lines got counts."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path
from statistics import median

import pytest

from support.commands import BUILD_TIMEOUT, CHECKOUT, run
from support.programs import SOURCES
from support.recording import record, simulate

MOST_INSTRUCTIONS = 1.10
TIMED_ROUNDS, SIMULATED_ROUNDS, COUNTED_ROUNDS = "30000", "300", "100"
FOLDING = "-ffunction-sections -Wl,--icf=all"
Line = tuple[str, int]


@pytest.fixture(autouse=True)
def corpus(monkeypatch):
    shutil.copytree(SOURCES / "corpus", ".", dirs_exist_ok=True)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def marked(files: str, *without: str) -> set[Line]:
    return {
        (file, number)
        for file in files.split()
        for number, text in enumerate(Path(file).read_text().splitlines(), 1)
        if (mark := re.search(r"/\* hot(?:: (\w+))? \*/$", text)) and mark[1] not in without
    }


def assert_hot(wanted: set[Line], counts: Counter[Line]) -> None:
    """Most features do like amounts of work, so none may be far below the middle one."""
    least = median(counts[line] for line in wanted) / 1000
    assert wanted and {line: counts[line] for line in wanted if counts[line] <= least} == {}


def instructions(program: str) -> tuple[str, dict[str, int]]:
    """What the program prints, and how many instructions each of its features runs."""
    # valgrind cannot read all of DWARF 5.
    run("strip", "--strip-debug", program, "-o", "counted")
    tool = ["--tool=callgrind", "--dump-before=feature_done*", "--callgrind-out-file=cost"]
    printed = run("valgrind", *tool, "./counted", COUNTED_ROUNDS).stdout
    counts = {}
    for number, line in enumerate(printed.splitlines()[1:], 2):
        (total,) = re.findall(r"^totals: (\d+)", Path(f"cost.{number}").read_text(), re.M)
        counts[line.split()[0]] = int(total)
    return printed, counts


def assert_no_slower(*excused: str) -> None:
    (answer, before), (new_answer, after) = instructions("./app"), instructions("./guided")
    assert before and new_answer == answer
    ratios = {
        feature: after[feature] / before[feature] for feature in before if feature not in excused
    }
    assert {f: ratio for f, ratio in ratios.items() if ratio > MOST_INSTRUCTIONS} == {}


def sample(recording: str) -> None:
    if recording == "timer":
        record("./app", TIMED_ROUNDS, options="-c 100000")
    else:
        simulate(Path("perf.data"), "--taken=211", Path("app").absolute(), SIMULATED_ROUNDS)


def compile_features(compiler: str, flags: str, link_flags: str, output: str) -> str:
    """Returns the remarks."""
    common = [compiler, "-O3", "-g", *flags.split()]
    compiling = [word for word in common if not word.startswith(("-Wl", "-fuse-ld"))]
    remarks = run(*compiling, "-c", "features_c.c").stderr
    remarks += run(*compiling, "-c", "-std=c++20", "-fopenmp", "features.cc").stderr
    objects = ["features.o", "features_c.o", "-lstdc++", *link_flags.split()]
    return remarks + run(*common, "-Wl,--build-id", *objects, "-o", output).stderr


def applied_samples(remarks: str) -> Counter[Line]:
    counts = Counter()
    for file, line, count in re.findall(r"(features[\w.]+):(\d+):\d+:.* Applied (\d+) ", remarks):
        counts[file, int(line)] = max(counts[file, int(line)], int(count))
    return counts


def block_counts() -> Counter[Line]:
    """From GCC's last dumps: the highest measured count of a block that has code of each line."""
    counts = Counter()
    for dump in Path().glob("*.optimized"):
        for function in dump.read_text().split("\n;; Function ")[1:]:
            if "(unlikely executed)" in function.partition("\n")[0]:
                continue
            for count, block in re.findall(r"<bb \d+> \[count: (\d+).*\n((?:.+\n)*)", function):
                code = re.sub(r".*# DEBUG.*", "", block)
                for file, line in re.findall(r"(features[\w.]+):(\d+):", code):
                    counts[file, int(line)] = max(counts[file, int(line)], int(count))
    return counts


@pytest.mark.parametrize(
    ("recording", "flags"),
    [("timer", ""), ("branches", f"-fno-ipa-icf -fuse-ld=gold {FOLDING}"), ("timer", "-flto")],
    ids=["timer", "branches-folded", "timer-lto"],
)
def test_gcc(profgen, pytestconfig, recording, flags):
    gcc = pytestconfig.getoption("gcc")
    version = int(run(gcc, "-dumpversion").stdout.split(".")[0])
    # A GCC from elsewhere may have no gold of its own.
    Path("linker").mkdir()
    Path("linker/ld.gold").symlink_to(shutil.which("ld.gold"))
    flags += " -Blinker"
    compile_features(gcc, flags, "-fopenmp", "app")
    sample(recording)
    account = profgen.succeeds("--binary=app", "-o", "app.gcov").stderr
    assert "100.0% of" in profgen.succeeds("check", "--binary=app", "app.gcov").stdout.decode()
    flags += " -fauto-profile=app.gcov -fdump-tree-optimized-lineno"
    compile_features(gcc, flags, "-fopenmp", "guided")
    unread = [] if "-fno-ipa-icf" in flags else ["folded"]
    if version < 16:
        # These get no record, and GCC guesses. The count of instructions still judges them.
        unread += ["coroutine", "namesake", "regions"] + ["internal"] * ("-flto" in flags)
        assert "is left to guess" in account
    assert ("such as _Z6clonedf." in account) == (version >= 16)
    unread += ["clones"] * (version >= 16)
    assert_hot(marked("features.cc features_c.c", *unread), block_counts())
    assert_no_slower(*["target_clones"] * (version >= 16))
    if version >= 16:
        (advice,) = re.findall(r"target_clones.*; rebuild with (\S+)", account)
        compile_features(gcc, f"{flags} {advice}", "-fopenmp", "guided")
        assert_no_slower()


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize(
    ("recording", "flags"),
    [("timer", FOLDING), ("branches", "-flto=thin")],
    ids=["timer-folded", "branches-lto"],
)
def test_clang(profgen, version, recording, flags):
    clang = f"clang-{version}"
    flags += f" -fdebug-info-for-profiling -fuse-ld=lld-{version}"
    compile_features(clang, flags, "-l:libomp.so.5", "app")
    sample(recording)
    profgen.succeeds("--binary=app", "-o", "app.prof")
    flags += " -fprofile-sample-use=app.prof -fprofile-sample-accurate"
    flags += " -Rpass-analysis=sample-profile -fno-caret-diagnostics"
    remarks = compile_features(clang, flags, "-l:libomp.so.5", "guided")
    # clang looks for no record of a function whose symbol is another's with a suffix.
    unread = ["nested", "dotted", "regions", "clones", "coroutine"]
    assert_hot(marked("features.cc features_c.c", *unread), applied_samples(remarks))
    assert_no_slower()
    assert "100.0% of" in profgen.succeeds("check", "--binary=app", "app.prof").stdout.decode()


@pytest.mark.parametrize("recording", ["timer", "branches"])
def test_rustc(profgen, monkeypatch, recording):
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")
    rustc = "/usr/bin/rustc --edition=2021 -O -g -Zdebug-info-for-profiling -Ccodegen-units=1"
    run(*rustc.split(), "features.rs", "-o", "app")
    sample(recording)
    profgen.succeeds("--binary=app", "-o", "app.prof")
    use = ["-Zprofile-sample-use=app.prof", "-Cremark=sample-profile-impl"]
    remarks = run(*rustc.split(), *use, "features.rs", "-o", "guided").stderr
    assert_hot(marked("features.rs"), applied_samples(remarks))
    assert_no_slower()


def test_go(profgen, monkeypatch):
    monkeypatch.setenv("GOCACHE", str(CHECKOUT / "build/cache/go"))
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.setenv("GOPROXY", "off")
    go = shutil.which("go", path=CHECKOUT / "build/tools/go/bin") or "go"

    def inlined_by(flags: str, output: str) -> set[Line]:
        command = (go, "build", f"-gcflags=-m {flags}", "-o", output, "features.go")
        remarks = run(*command, timeout=BUILD_TIMEOUT).stderr
        found = re.findall(r"(features.go):(\d+):\d+: inlining call to \S*\[go.shape", remarks)
        return {(file, int(line)) for file, line in found}

    def count(program: str) -> tuple[str, int]:
        quiet = os.environ | {"GODEBUG": "asyncpreemptoff=1", "GOMAXPROCS": "1"}
        done = run("valgrind", "--tool=cachegrind", "--cache-sim=no", program, "3000", env=quiet)
        return done.stdout, int(re.findall(r"I +refs: +([\d,]+)", done.stderr)[0].replace(",", ""))

    hot = marked("features.go")
    assert not hot & inlined_by("", "app")
    record("./app", "20000", options="--call-graph dwarf,512")
    profgen.succeeds("-o", "default.pgo")
    assert hot <= inlined_by("-pgoprofile=default.pgo", "guided")
    (answer, before), (new_answer, after) = count("./app"), count("./guided")
    assert new_answer == answer and after <= MOST_INSTRUCTIONS * before

# SPDX-License-Identifier: GPL-2.0-only
"""GCC reads our profiles back. `make check-gcc` runs these with other versions of it."""

import io
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import peers
from support.commands import run
from support.product import USAGE
from support.programs import CLANG, MIX, SOURCES
from support.recording import simulate

ODDS = "odds.c odds_sink.c"
CLONING = "-O2 -g -Wl,--build-id -fipa-cp-clone --param=ipa-cp-eval-threshold=1"


class Gcc:
    def __init__(self, command: str):
        self.command = command
        self.version = int(run(command, "-dumpversion").stdout.split(".")[0])

    def dump(self, source: str, *flags: str, stage: str = "ipa-afdo") -> str:
        """What it makes of ./odds.gcov."""
        use = ["-fauto-profile=odds.gcov", f"-fdump-{stage}=odds.dump"]
        run(self.command, "-O2", "-g", *use, *flags, "-c", SOURCES / source, "-o", "odds.o")
        return Path("odds.dump").read_text()

    def odds(self, source: str, *flags: str) -> dict[str, float]:
        """The percentage of the less likely arm of each function's first branch."""
        dump = self.dump(source, "-fno-ipa-cp", *flags, stage="tree-optimized")
        found = {}
        for body in dump.split("\n;; Function ")[1:]:
            arms = re.findall(r"goto <bb \d+>; \[([\d.]+)%\]", body)[:2]
            if arms:
                found[body.split()[0]] = min(map(float, arms))
        return found


@pytest.fixture(scope="session")
def gcc(pytestconfig) -> Gcc:
    return Gcc(pytestconfig.getoption("gcc"))


@pytest.fixture
def odds(make, gcc):
    binary = make(f"{gcc.command} {CLONING} {ODDS}", "odds")
    simulate(Path("perf.data"), "--taken=101", binary, "20000")
    return binary


@pytest.mark.quick
def test_branch_probabilities(profgen, gcc, odds):
    result = profgen.succeeds("--binary", odds, "-o", "odds.gcov")
    assert f"(gcc): execution profile of {odds}, for GCC {gcc.version}," in result.stderr
    assert sum(name.startswith("cloned.constprop") for name in odds.functions) == 2
    found = gcc.odds("odds.c")
    assert found["choose"] == pytest.approx(10, abs=1.5)
    assert found["inlines"] == pytest.approx(25, abs=1.5)
    assert found["cloned"] == pytest.approx((50 + 10) / 2, abs=1.5)


@pytest.mark.quick
def test_indirect_call_target(profgen, gcc, odds):
    profgen.succeeds("--binary", odds, "-o", "odds.gcov")
    dump = gcc.dump("odds.c", stage="tree-optimized")
    dispatch = dump.split(";; Function dispatch ")[1].split(";; Function ")[0]
    # GCC 11 is given no targets, as it reads past them.
    assert bool(re.search(r"if \(.* == favourite\)", dispatch)) == (gcc.version > 11)
    assert "outsider" not in dispatch


def test_static_functions_of_one_name(profgen, gcc, odds):
    result = profgen.succeeds("--binary", odds, "-o", "odds.gcov")
    if gcc.version >= 16:
        assert gcc.odds("odds.c")["namesake"] == pytest.approx(20, abs=1.5)
        assert gcc.odds("odds_sink.c")["namesake"] == pytest.approx(5, abs=1.5)
        assert "of one name" not in result.stderr
        return
    # Neither is given the other's counts.
    for source in ODDS.split():
        dump = gcc.dump(source, stage="tree-optimized")
        namesake = dump.split(";; Function namesake ")[1].split(";; Function ")[0]
        assert "[local count: " in namesake and "[count: " not in namesake
    places = r"at \S+/odds.c:\d+ and \S+/odds_sink.c:\d+"
    assert re.search(rf"of one name apart: namesake \(\d+\.\d%, {places}\); rename", result.stderr)


# The odds of each file's static functions, as 1 in N. Those of "idle" never run.
NAMESAKES = {
    "left": {"first": 5, "second": 10},
    "right": {"first": 20, "second": 4},
    "idle": {"first": 3, "second": 3},
}


def record_namesakes(gcc: Gcc, *flags: str) -> None:
    for file, functions in NAMESAKES.items():
        text = '#include "odds.h"\n'
        for name, divisor in functions.items():
            text += f"static __attribute__((noipa)) void {name}(unsigned long i) {{\n"
            text += f"if (is_multiple(i, {divisor}))\nrare();\nelse\noften();\nafter();\n}}\n"
        text += f"void {file}(unsigned long i) {{\nfirst(i);\nsecond(i);\nafter();\n}}\n"
        Path(f"{file}.c").write_text(text)
    Path("main.c").write_text(
        '#include "odds.h"\n'
        "void left(unsigned long), right(unsigned long), idle(unsigned long);\n"
        "unsigned long favourite(unsigned long i) { return i; }\n"
        "unsigned long outsider(unsigned long i) { return i; }\n"
        "int main(int argc, char **argv) {\n"
        "for (int i = 0; i < 30000; i++) { left(i); right(i); if (argc > 1) idle(i); }\n}\n"
    )
    sources = [*(f"{file}.c" for file in NAMESAKES), "main.c", SOURCES / "odds_sink.c"]
    run(gcc.command, "-O2", "-g", "-Wl,--build-id", f"-I{SOURCES}", *flags, *sources, "-o", "app")
    simulate(Path("perf.data"), "--taken=101", Path("app").absolute())


def entries_by_file(profile: str) -> dict[tuple[str, str], int]:
    """The entry counts of a version 3 file, under the file and name by which GCC 16 finds them."""
    data = io.BytesIO(Path(profile).read_bytes())

    def take(layout: str) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", data.read(struct.calcsize(f"<{layout}")))

    def string() -> str:
        return data.read(*take("I"))[:-1].decode()

    def body() -> int:
        name, lines, calls = take("3I")
        for _ in range(lines):
            take("IQQ" * take("IIQ")[1])
        for _ in range(calls):
            take("I")
            body()
        return name

    take("IQQ" * take("4I6Q")[-1])
    files = [string() for _ in range(take("3I")[-1])]
    names = [(string(), *take("I")) for _ in range(*take("I"))]
    # It keeps one file for each name, and one number for each file.
    file_of, number_of = dict(names), {file: number for number, file in enumerate(files)}
    found = {}
    for _ in range(take("3I")[-1]):
        entries, _ = take("QQ")
        name = names[body()][0]
        if file_of[name] in number_of.values():
            found[files[file_of[name]], name.split(".")[0]] = entries
    return found


@pytest.mark.parametrize("flags", ["", "-flto", "-gsplit-dwarf", "-gdwarf-4"])
def test_several_namesakes_in_each_file_keep_their_own_counts(profgen, gcc, flags):
    record_namesakes(gcc, *flags.split())
    profgen.succeeds("--gcc-version=16", "-o", "odds.gcov")
    ran = {place: entries > 0 for place, entries in entries_by_file("odds.gcov").items()}
    assert ran == {(f"{f}.c", name): f != "idle" for f in NAMESAKES for name in NAMESAKES[f]}
    if gcc.version < 16:
        return
    for file in ("left", "right"):
        found = gcc.odds(Path(f"{file}.c").absolute(), f"-I{SOURCES}")
        odds = {name: 100 / divisor for name, divisor in NAMESAKES[file].items()}
        assert found == pytest.approx(odds, abs=1.5)
    idle = gcc.dump(Path("idle.c").absolute(), f"-I{SOURCES}", stage="tree-optimized")
    assert idle.count("(unlikely executed)") == 3


def test_cxx_with_internal_linkage(profgen, gcc, make):
    as_cxx = ["-x", "c++", "-fno-exceptions"]
    binary = make(f"{gcc.command} {CLONING} {' '.join(as_cxx)} {ODDS}", "odds")
    simulate(Path("perf.data"), "--taken=101", binary, "20000")
    profgen.succeeds("--binary", binary, "-o", "odds.gcov")
    found = gcc.odds("odds.c", *as_cxx)
    assert found["inlines"] == pytest.approx(25, abs=1.5)
    assert found["cloned"] == pytest.approx(30, abs=1.5)


def test_plain_samples(profgen, gcc, make):
    binary = make(f"{gcc.command} {CLONING} {ODDS}", "odds")
    simulate(Path("perf.data"), "--instructions=53 --no-lbr", binary, "40000")
    result = profgen.succeeds("--binary", binary, "--skid=none", "-o", "odds.gcov")
    assert "estimated execution profile" in result.stderr
    found = gcc.odds("odds.c")
    assert found["choose"] == pytest.approx(10, abs=6)
    assert found["inlines"] == pytest.approx(25, abs=6)


def test_a_function_that_was_never_seen_entered_keeps_its_counts(profgen, gcc, odds):
    profgen.succeeds("--binary", odds, "--skip-symbolization", "--use-offset=0", "-o", "raw")
    ranges = [line for line in Path("raw").read_text().split()[1:] if re.match(r"\w+-\w", line)]
    Path("raw").write_text("\n".join([str(len(ranges)), *ranges, "0\n"]))
    profgen.succeeds("--binary", odds, "--up=raw", "--use-offset=0", "-o", "odds.gcov")
    assert gcc.odds("odds.c")["choose"] == pytest.approx(10, abs=1.5)


def test_afdo_follows_the_compiler(profgen, make, odds):
    profgen.succeeds("-o", "a.afdo", "--next", "--format=gcc", "-o", "b")
    assert Path("a.afdo").read_bytes() == Path("b").read_bytes()
    assert Path("b").read_bytes().startswith(b"adcg")
    simulate(Path("perf.data"), "--taken=101", mix := make(f"{CLANG} {MIX}"))
    assert "(extbinary)" in profgen.succeeds("-o", "a.afdo").stderr
    assert peers.as_text("a.afdo") == profgen.text(mix)
    command = (profgen.build.driver, "--format=gcc", "-o", profgen.OUTPUT)
    assert "say with --gcc-version" in profgen.command_fails(*command)


@pytest.mark.parametrize(("version", "dialect"), [(11, 1), (12, 2), (15, 2), (16, 3)])
def test_version_can_be_chosen(profgen, odds, version, dialect):
    profgen.succeeds(f"--gcc-version={version}", "-o", "a.afdo")
    assert Path("a.afdo").read_bytes()[4] == dialect


def test_unknown_versions_are_refused(profgen, gcc, odds):
    assert "takes 11 to 16" in profgen.fails(odds, "--gcc-version=10", status=USAGE)
    assert "add --format=gcc" in profgen.fails(odds, "--gcc-version=12", status=USAGE)
    future = Path(shutil.copy(odds, "future"))
    future.write_bytes(future.read_bytes().replace(b" %d." % gcc.version, b" 42."))
    command = (profgen.build.driver, "--binary=future", "--format=gcc", "-o", profgen.OUTPUT)
    assert "built by GCC 42" in profgen.command_fails(*command)


def test_an_llvm_profile_of_gccs_code_is_pointed_out_unless_asked_for(profgen, make, odds):
    advice = "for GCC, name the output NAME.afdo"
    assert advice in profgen.succeeds("-o", "a.prof").stderr
    assert advice not in profgen.succeeds("-o", "a.prof", "--format=extbinary").stderr
    simulate(Path("perf.data"), "--taken=101", make(f"{CLANG} {MIX}"))
    assert advice not in profgen.succeeds("-o", "a.prof").stderr


def test_a_method_counts_its_lines_from_its_definition(profgen, gcc, make):
    """It is declared in one file and defined in another, and its body comes from a third."""
    source = Path("method.cc").absolute()
    source.write_text(
        '#line 40 "method.h"\n'
        "struct ladder { int climb(int height); };\n"
        '#line 177 "method.cc"\n'
        "static volatile int sink;\n"
        "static inline int step(int n) {\nif (n % 10 == 0)\nsink = sink * 3 + n;\nreturn sink; }\n"
        "__attribute__((noinline)) int ladder::climb(int height) {\n"
        '#line 1300 "method.inc"\n'
        "return step(height) + 1;\n"
        '#line 190 "method.cc"\n'
        "}\n"
        "int main() { ladder one; for (int i = 0; i < 50000; i++) one.climb(i); }\n"
    )
    binary = make(f"{gcc.command} -O2 -g -x c++ -fno-exceptions {source}")
    simulate(Path("perf.data"), "--taken=101", binary)
    text = profgen.text(binary, "--next", "-o", "odds.gcov")
    assert text == peers.expected(binary)
    assert f"\n {1300 - 182}: step:" in text
    assert gcc.odds(source, "-x", "c++")["ladder::climb"] == pytest.approx(10, abs=1.5)


# Loops that GCC vectorises, each with an arm that never runs or has no code of its own.
ARMS = [
    "if (in[i] > high)\nout[i] = in[i];\nelse\nout[i] = 15;",
    "if (i >= low && i <= high)\nout[i] = 0; else\nout[i] = 15;",
    "if (in[i] < high)\nout[i] = in[i] + low;\nelse\nout[i] = 15;",
    "int x = in[i];\nif (x > high)\nx = x * 3 + low;\nout[i] = x;",
]


# Both tests have the count of their line, so GCC 12 finds that the first never fails.
SPLIT_LOOP = "if (i >= low && i <= high * 9)\nout[i] = 0; else\nout[i] = 15;"


@pytest.mark.parametrize(
    ("bodies", "flags"),
    [(ARMS, "-O3"), ([*ARMS, SPLIT_LOOP], "-fvect-cost-model=very-cheap")],
    ids=["arms", "way-out"],
)
def test_the_vectoriser_meets_no_count_of_zero(profgen, gcc, bodies, flags):
    text, calls = "char in[500], out[500];\n", ""
    for number, body in enumerate(bodies):
        text += f"__attribute__((noipa)) void loop{number}(int n, int low, int high)\n"
        text += f"{{\nfor (int i = 0; i < n; i++) {{\n{body}\n}}\n}}\n"
        calls += f"loop{number}(100, 0, 100);\n"
    Path("arms.c").write_text(f"{text}int main() {{ for (int i = 0; i < 500; i++) {{ {calls} }} }}")
    run(gcc.command, "-O2", "-g", "-Wl,--build-id", "arms.c", "-o", "app")
    simulate(Path("perf.data"), "--taken=101", Path("app").absolute())
    profgen.succeeds("--binary=app", "-o", "odds.gcov")
    dump = gcc.dump(Path("arms.c").absolute(), flags, stage="tree-vect-details")
    assert "[count: " in dump and ("LOOP VECTORIZED" in dump or bodies != ARMS)

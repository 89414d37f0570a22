# SPDX-License-Identifier: GPL-2.0-only
"""Context-sensitive profiles, by lines and by pseudo probes."""

import re
import shutil
from pathlib import Path

import pytest

from support import counts_file, peers
from support.binary import Binary
from support.product import USAGE
from support.programs import CLANGXX, FRAMES, GCC, MIX, PROBES, SOURCES
from support.recording import MISSED, TAKEN, Recording, simulate
from support.walks import wander

CORRELATIONS = {"lines": f"{CLANGXX} {FRAMES}", "probes": f"{CLANGXX} {FRAMES} {PROBES}"}
NO_PREINLINER = "--csspgo-preinliner=0"
BRACKETED = "--gen-cs-nested-profile=0"
EVERY_CONTEXT = (NO_PREINLINER, BRACKETED, "--csprof-merge-cold-context=0")


class Errands:
    """A recording of the program, in which the peer's input is made just once."""

    def __init__(self, make, folder: Path, correlation: str):
        self.compiler = CORRELATIONS[correlation]
        self.by_probes = correlation == "probes"
        self.binary = make(f"{self.compiler} errands.cc")
        self.recording = simulate(folder / "perf.data", "-g --taken=53", self.binary, "60")
        self.input = ("-i", self.recording)
        self.script = peers.both_stacks(self.recording)

    def expected(self, *options: str) -> str:
        text = peers.llvm_profgen(self.binary, self.script, *options)
        assert text
        return text


@pytest.fixture(scope="module", params=CORRELATIONS)
def errands(request, make, tmp_path_factory) -> Errands:
    return Errands(make, tmp_path_factory.mktemp("errands"), request.param)


def contexts(text: str) -> list[list[str]]:
    """The functions of each bracketed context, outermost first."""
    found = re.findall(r"^\[(.+)\]:\d+:\d+$", text, re.MULTILINE)
    return [[frame.partition(":")[0] for frame in context.split(" @ ")] for context in found]


def weight(text: str) -> int:
    return sum(int(count) for count in re.findall(r"^ +[\d.]+: (\d+)", text, re.MULTILINE))


@pytest.mark.parametrize(
    "options",
    [
        pytest.param("", marks=pytest.mark.quick),
        BRACKETED,
        NO_PREINLINER,
        f"{NO_PREINLINER} {BRACKETED}",
        " ".join(EVERY_CONTEXT),
        f"{NO_PREINLINER} {BRACKETED} --csprof-max-cold-context-depth=2",
        "--csprof-merge-cold-context",
        "--use-context-cost-for-preinliner=0",
        "--use-dwarf-correlation",
        "--trim-cold-profile",
        "--update-total-samples",
        "--sample-profile-hot-inline-threshold=1",
        "--sample-profile-cold-inline-threshold=500 --profile-summary-cold-count=2000",
        "--sample-profile-inline-growth-limit=1 --sample-profile-inline-limit-min=300",
        "--sample-profile-inline-limit-max=400",
        "--csspgo-preinliner-multiplier-for-previous-inlining=0",
        "--csspgo-replay-preinline",
        "--profile-summary-cutoff-cold=850000",
        f"{NO_PREINLINER} --profile-summary-cutoff-hot=500000",
        f"{NO_PREINLINER} --trim-cold-profile --profile-summary-hot-count=3000",
        "--csprof-max-context-depth=0",
        "--csprof-max-context-depth=2",
        "--csprof-max-unsymbolized-context-depth=1",
        "--infer-missing-frames=0",
        "--max-search-depth=0",
        "--load-function-from-symbol=0",
        "--skip-symbolization",
    ],
)
def test_text_equals_the_peers(profgen, errands, options):
    text = profgen.text(errands.binary, *errands.input, *options.split())
    assert text == errands.expected(*options.split())


def test_a_sample_at_every_branch_is_counted_as_by_the_peer(profgen, errands):
    """Which branches a longer period hits depends on the environment."""
    simulate(Path("perf.data"), "-g --taken=1", errands.binary, "8")
    theirs = peers.llvm_profgen(errands.binary, peers.both_stacks(), "--skip-symbolization")
    assert " @ " in theirs
    assert profgen.text(errands.binary, "--skip-symbolization") == theirs


def test_by_lines_the_peer_alone_counts_a_sample_at_the_entry_point(profgen, errands):
    """_start has no DWARF. The sample's stack has one branch into the program: the loader's."""
    simulate(Path("perf.data"), "-g --taken=1", errands.binary, "8")
    options = ("--skip-symbolization", "--use-offset=0")
    theirs = peers.llvm_profgen(errands.binary, peers.both_stacks(with_start=True), *options)
    entry = f"->{errands.binary.functions['_start'].start:x}:"
    less_one, found = re.subn(rf"(?<={entry})\d+", lambda count: str(int(count[0]) - 1), theirs)
    assert found == 1
    assert profgen.text(errands.binary, *options) == (theirs if errands.by_probes else less_one)


@pytest.mark.parametrize(
    ("flags", "warned"),
    [("-gline-tables-only", True), ("-gline-tables-only -fdebug-info-for-profiling", False)],
)
def test_the_preinliner_warns_if_it_cannot_tell_sizes(profgen, make, flags, warned):
    binary = make(f"clang++-22 -O2 {flags} {FRAMES} {PROBES} errands.cc")
    simulate(Path("perf.data"), "-g --taken=53", binary, "10")
    arguments = ("--binary", binary, "-o", "ours")
    assert ("pre-inliner cannot tell" in profgen.succeeds(*arguments).warnings) == warned
    assert "pre-inliner" not in profgen.succeeds(*arguments, NO_PREINLINER).warnings


@pytest.mark.quick
def test_contexts_follow_the_program(profgen, errands):
    found = contexts(profgen.text(errands.binary, *errands.input, *EVERY_CONTEXT))
    assert ["by_churn", "churn"] in found, "a callback's context starts anew"
    assert ["main", "descend", "descend", "churn"] in found
    assert max(context.count("descend") for context in found) <= 3
    # Only probes can name the frames that tail calls have lost.
    assert (["main", "first_leg", "second_leg", "last_leg", "churn"] in found) == errands.by_probes


@pytest.mark.parametrize("depth", [1, 2])
def test_the_search_for_lost_frames_has_a_depth(profgen, errands, depth):
    text = profgen.text(
        errands.binary, *errands.input, *EVERY_CONTEXT, f"--max-search-depth={depth}"
    )
    restored = ["main", "first_leg", "second_leg", "last_leg", "churn"] in contexts(text)
    assert restored == (errands.by_probes and depth == 2)


@pytest.mark.parametrize("frames", ["0", "1", "2"])
def test_recursion_is_compressed_without_losing_weight(profgen, errands, frames):
    arguments = (errands.binary, *errands.input, *EVERY_CONTEXT)
    whole, text = profgen.text(*arguments), profgen.text(*arguments, "--compress-recursion", frames)
    assert len(contexts(text)) >= len(contexts(whole)) + (frames == "0")
    # A line counts its hottest instruction, so that splitting a context can only add weight.
    assert weight(text) == weight(whole) if errands.by_probes else weight(text) >= weight(whole)


def test_a_context_is_marked_as_inlined_if_any_of_its_samples_was(profgen, make):
    """llvm-profgen goes by the sample that it meets first, so it marks some of these at most."""
    binary = make(f"{GCC} {FRAMES} -fno-optimize-sibling-calls -fno-shrink-wrap parity.c")
    simulate(Path("perf.data"), "-g --taken=101", binary)

    def marked(text: str) -> set[str]:
        return set(re.findall(r"^(\[.*\]):.*\n(?: \d.*\n)* !Attributes: 1$", text, re.MULTILINE))

    ours = profgen.text(binary, *EVERY_CONTEXT)
    theirs = peers.llvm_profgen(binary, peers.both_stacks(), *EVERY_CONTEXT)
    assert ours.replace(" !Attributes: 1\n", "") == theirs.replace(" !Attributes: 1\n", "")
    assert marked(ours) >= marked(theirs) > set()
    assert len(marked(ours)) < len(contexts(ours))


@pytest.mark.parametrize("options", [(), (NO_PREINLINER,), (BRACKETED,), EVERY_CONTEXT])
def test_extbinary_reads_back_as_the_peers(profgen, errands, options):
    profgen.succeeds("--binary", errands.binary, *errands.input, *options, "-o", "ours")
    theirs = peers.extbinary(errands.binary, *options, script=errands.script)
    assert peers.as_text("ours") == peers.as_text(theirs)
    # The order of bracketed contexts is free, and the width of their offsets follows from it.
    assert re.findall("{.*}", peers.sections("ours")) == re.findall("{.*}", peers.sections(theirs))
    assert peers.summary("ours") == peers.summary(theirs)


@pytest.mark.parametrize("format_", ["text", "extbinary"])
@pytest.mark.parametrize("options", [(), (NO_PREINLINER,), (BRACKETED,), EVERY_CONTEXT])
def test_clang_applies_the_profile(profgen, errands, options, format_):
    arguments = ("--binary", errands.binary, *errands.input, *options, f"--format={format_}")
    profgen.succeeds(*arguments, "-o", "ours")
    applied = peers.apply(errands.compiler, SOURCES / "errands.cc", "ours")
    assert applied.entries["churn"] > applied.entries["by_churn"] > 1
    assert applied.stale_functions == 0


def test_contexts_survive_an_unsymbolized_profile(profgen, errands):
    Path("raw").write_text(profgen.text(errands.binary, *errands.input, "--skip-symbolization"))
    text = profgen.text(errands.binary, "--unsymbolized-profile=raw")
    if not errands.by_probes:
        assert text == peers.llvm_profgen(errands.binary, "--unsymbolized-profile=raw")
    else:
        assert text == errands.expected(), "the peer itself crashes on such a file"
        error = profgen.fails(errands.binary, "--up=raw", "--use-dwarf-correlation")
        assert "both times or neither" in error


@pytest.mark.parametrize("options", [(), EVERY_CONTEXT, ("--ignore-stack-samples",)])
def test_contexts_survive_counts_and_merge(profgen, errands, options):
    profgen.succeeds(*errands.input, "-o", "a.counts")
    profgen.succeeds("merge", "a.counts", "-o", "b.counts")
    profgen.succeeds(
        "merge", "b.counts", "--binary", errands.binary, *options, "--format=text", "-o", "merged"
    )
    assert Path("merged").read_text() == profgen.text(errands.binary, *errands.input, *options)

    tables = counts_file.read(Path("a.counts"))
    assert {counts_file.UNWINDING, counts_file.CONTEXTS} <= {tag for tag, _ in tables}
    assert counts_file.encode(tables) == counts_file.inflated(Path("b.counts"))


def test_merging_adds_contexts(profgen, errands):
    profgen.succeeds(*errands.input, "-o", "a.counts")
    # Raw counts, as a symbolized profile makes up a count of 1 for a call that no sample saw.
    options = ("--binary", errands.binary, "--skip-symbolization")
    once = profgen.succeeds("merge", "a.counts", *options).stdout.decode()
    thrice = profgen.succeeds("merge", "a.counts", "--weighted-input=2,a.counts", *options)
    tripled = re.sub(r"(?<=:)\d+$", lambda count: str(3 * int(count[0])), once, flags=re.MULTILINE)
    assert " @ " in once
    assert thrice.stdout.decode() == tripled != once


def test_counts_saved_without_the_binary_have_no_contexts(profgen, mix):
    moved = Binary(Path(shutil.copy(mix, "app")).absolute())
    wander(moved, Recording(chain=True)).write()
    flat = profgen.text(moved, "--ignore-stack-samples")
    Path("app").unlink()
    assert "no calling contexts" in profgen.succeeds("-o", "a.counts").stderr
    merge = (profgen.build.driver, "merge", "a.counts", "--binary", mix)
    assert "--ignore-stack-samples" in profgen.command_fails(*merge, *profgen.TEXT)
    assert (
        profgen.command(*merge, "--ignore-stack-samples", "--format=text").stdout.decode() == flat
    )


def test_samples_in_prologues_are_counted_as_dropped(profgen, errands):
    account = profgen.succeeds("--binary", errands.binary, *errands.input, *profgen.TEXT).stderr
    assert re.search(r"[1-9][\d,]* .*in a prologue or epilogue", account)


def test_the_call_chains_can_be_ignored(profgen, mix):
    wander(mix, Recording(chain=True)).write()
    assert profgen.text(mix, "--ignore-stack-samples") == peers.expected(mix)


def test_gcc_gets_a_flat_profile(profgen, make):
    binary = make(f"{GCC} {MIX}")
    wander(binary, Recording(chain=True)).write()
    assert "no calling contexts" in profgen.succeeds("-o", "a.gcov", "-v").stderr
    profgen.succeeds("--ignore-stack-samples", "-o", "b.gcov")
    assert Path("a.gcov").read_bytes() == Path("b.gcov").read_bytes()


def test_what_contexts_cannot_do_is_refused(profgen, mix):
    recording = Recording(TAKEN, MISSED, chain=True)
    recording.events[MISSED].chain = False
    wander(mix, recording).write()
    both = f"--perf-events={TAKEN},{MISSED}"
    assert "some of the chosen events" in profgen.fails(mix, both)
    assert "flat profiles" in profgen.fails(mix, f"--perf-event={TAKEN}", "--sample-period=9")
    assert "at least 1" in profgen.fails(mix, "--csprof-max-cold-context-depth=0", status=USAGE)

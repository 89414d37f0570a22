# SPDX-License-Identifier: GPL-2.0-only
"""Counts that are saved and merged give what one run on all the samples gives."""

import itertools
import os
import re
import shutil
from pathlib import Path

import pytest

from support import counts_file
from support.binary import Binary
from support.commands import CHECKOUT, run
from support.kernel import CODE, LINK, SLIDE, Boot, build_module, code_sections, loaded_span
from support.merging import COMPILERS, VIEWS, output, refused, save, summed, visitor
from support.product import USAGE
from support.programs import CLANG, GCC, MIX
from support.recording import MISSED, TAKEN, Recording, record
from support.views import BUSY, folded
from support.walks import Walker


def split(profgen, pids) -> list[str]:
    return [save(profgen, str(pid), f"--pid={pid}") for pid in pids]


def assert_as_direct(profgen, parts, *requests: list) -> None:
    """Each request has a direct run of its own. They are merged both singly and in one pass."""
    together = []
    for number, request in enumerate(requests):
        together += ["--next", *request, "-o", f"together{number}"]
    profgen.succeeds("merge", *parts, *together[1:])
    for number, request in enumerate(requests):
        direct = output(profgen, *request)
        assert direct, request
        assert output(profgen, "merge", *parts, *request) == direct, request
        assert Path(f"together{number}").read_bytes() == direct, request


def every_format(binary, *options) -> list[list]:
    formats = {name: [f"--format={name}"] for name in COMPILERS + VIEWS}
    formats["gcc"].append("--gcc-version=12")
    return [[*chosen, "--binary", binary, *options] for chosen in formats.values()]


def crowd(binary, recording: Recording, exact: bool = True, repeats=(1, 1, 1)) -> list[int]:
    """Writes processes that wander through one program, each at its own address."""
    pids = []
    for seed, times in enumerate(repeats):
        thread = recording.start(binary, at=0x5555_0000_0000 + (seed << 24), comm=f"w{seed % 2}")
        walker = Walker(thread, seed, 0.05)
        for number, event in zip(range(300), itertools.cycle(recording.events)):
            stack = walker.stack()
            thread.sample(
                stack[0][1] if stack else walker.anywhere(),
                stack,
                event=event,
                callers=[walker.anywhere() for _ in range(number % 4)],
                missed=stack[1::3],
                period=1000 + number % 7,
                exact=exact,
                times=times,
            )
        pids.append(thread.pid)
    recording.write()
    return pids


@pytest.fixture
def parts(profgen, mix) -> list[str]:
    return split(profgen, crowd(mix, Recording("branch-misses", chain=True), exact=False))


@pytest.mark.quick
def test_the_lists_here_hold_every_format(profgen):
    table = re.findall(r"^\tROW\((\w+)\)", (CHECKOUT / "plugin/formats/format.c").read_text(), re.M)
    needing_their_own_input = ["propeller", "symbol_order", "branches"]
    # Counts do not hold threads.
    with_more_than_counts = ["html", "json", "csv"]
    assert sorted(table) == sorted(
        COMPILERS + VIEWS + needing_their_own_input + with_more_than_counts
    )


def test_a_page_from_counts_offers_commands_in_place_of_threads(profgen, parts):
    page = output(profgen, "merge", *parts, "--format=html").decode()
    assert re.findall(r"\ncommand\t(\w+)\t", page) == ["w0", "w1"]
    assert '<metadata class="threads"></metadata>' in page


@pytest.mark.parametrize("compiler", [CLANG, GCC])
def test_branch_stacks_split_by_process(profgen, make, compiler):
    binary = make(f"{compiler} {MIX}")
    parts = split(profgen, crowd(binary, Recording(TAKEN, MISSED)))
    misses = ["--binary", binary, f"--perf-event={MISSED}", "--leading-ip-only", "--format=text"]
    assert_as_direct(
        profgen,
        parts,
        *every_format(binary, f"--perf-event={TAKEN}"),
        misses,
        [*misses, "--sample-period=503"],
        [f"--perf-event={TAKEN}", "--skip-symbolization"],
        *([f"--format={name}"] for name in ("report", "pprof", "callgrind", "counts")),
    )


@pytest.mark.parametrize("event", ["branch-misses", "cycles"])
@pytest.mark.parametrize("lbr", [True, False])
def test_inexact_samples_with_call_chains_split_by_process(profgen, mix, event, lbr):
    parts = split(profgen, crowd(mix, Recording(event, lbr=lbr, chain=True), exact=False))
    requests = every_format(mix)
    for request in requests[:3]:
        request.append("--ignore-stack-samples")
    for skid in ("auto", "none", "3"):
        requests.append(["--format=text", "--leading-ip-only", f"--skid={skid}"])
        requests.append(["--format=bolt", "--leading-ip-only", f"--skid={skid}"])
        requests.append(["--format=folded", f"--skid={skid}"])
    assert_as_direct(profgen, parts, *requests)


@pytest.mark.parametrize("chains", ["fp", "dwarf"])
def test_a_real_recording_split_by_process(profgen, make, chains):
    busy = make(BUSY)
    options = f"--no-bpf-event --call-graph={chains} -e cpu-clock -F499 -o perf.data"
    script = f"{busy}; {busy}; dd if=/dev/zero of=/dev/null bs=1 count=300000"
    run("perf", "record", *options.split(), "sh", "-c", script)
    pids = set(run("perf", "script", "-i", "perf.data", "-F", "pid").stdout.split())
    assert len(pids) >= 3
    assert "[k]" in output(profgen, "--format=report").decode()
    assert_as_direct(profgen, split(profgen, pids), *every_format(busy))


@pytest.mark.quick
def test_kernels_of_different_boots(profgen, make):
    vmlinux, module = make(f"{CLANG} {CODE} {LINK}", "vmlinux"), build_module(make)
    span = loaded_span(module, "first", code_sections(module, ".init"))

    def boot(slide: int, rounds: int) -> Boot:
        recording = Boot(vmlinux, slide)
        recording.load(module)
        for _ in range(rounds):
            recording.work().visit(*span)
        return recording

    parts = [
        save(profgen, str(rounds), "-i", boot(slide, rounds).write(f"{rounds}.data"))
        for slide, rounds in ((0, 1), (SLIDE, 2))
    ]
    boot(2 * SLIDE, 3).write()
    assert_as_direct(profgen, parts, *every_format(vmlinux))
    assert_as_direct(profgen, parts, *(r for r in every_format(module) if r[0] != "--format=bolt"))


def test_a_folder_of_profiles(profgen, leaves, twin):
    recording = Recording()
    threads = [recording.start(leaves), recording.start(twin)]
    threads[0].visit("alpha", 3)
    threads[1].visit("two", 2)
    recording.write()
    profgen.succeeds("--output-dir=direct")
    profgen.succeeds("merge", *split(profgen, [t.pid for t in threads]), "--output-dir=merged")
    assert len(os.listdir("direct")) == 2
    run("diff", "-r", "direct", "merged")


def test_the_host_needs_no_binary_and_merging_no_recording_or_perf(profgen, leaves):
    recording = Recording()
    recording.start(Binary(Path(shutil.copy(leaves, "app")).absolute())).visit("alpha", 3)
    recording.write()
    expected = profgen.text("app")
    os.remove("app")
    assert not profgen.succeeds("-o", "a.counts").warnings
    os.remove("perf.data")
    merge = ("merge", "a.counts", "--binary", leaves, *profgen.TEXT)
    profgen.succeeds(*merge, env={"PATH": "/nonexistent"})
    assert profgen.OUTPUT.read_text() == expected


def test_order_and_grouping_do_not_matter(profgen, parts, twin):
    files = [*parts, visitor(profgen, "other", twin, "one")]
    whole = summed(profgen, *files)
    for a, b, c, d in itertools.permutations(files):
        assert summed(profgen, a, b, c, d) == whole
        assert summed(profgen, a, "-", d, feed=summed(profgen, b, c)) == whole
    assert summed(profgen, "-", feed=whole) == whole


def test_a_weight_is_that_many_copies_of_each_sample(profgen, mix, parts):
    crowd(mix, Recording("branch-misses", chain=True), exact=False, repeats=(3, 1, 2))
    weighted = [f"--weighted-input=3,{parts[0]}", parts[1], f"--weighted-input=2,{parts[2]}"]
    assert_as_direct(profgen, weighted, ["--format=counts"], ["--format=bolt"], ["--format=folded"])


def test_a_repeated_file_counts_twice_with_a_warning(profgen, parts):
    os.symlink(parts[0], "link")
    result = profgen.succeeds("merge", parts[0], "link", "--format=counts", "-o", "-")
    assert result.stdout == summed(profgen, f"--weighted-input=2,{parts[0]}")
    assert "link is given more than once" in result.warnings


@pytest.mark.parametrize("weight", ["0,", "-1,", "1.5,", ",", "", "x,", f"{2**64},"])
def test_a_bad_weight_is_refused(profgen, weight):
    assert "a whole number above 0" in refused(profgen, f"--weighted-input={weight}a", status=USAGE)


def test_a_sum_is_exact_up_to_its_limit_and_refused_beyond(profgen, leaves):
    part = visitor(profgen, "a", leaves, "alpha")
    most = (2**63 - 1) // 1009
    assert folded(profgen, "merge", f"--weighted-input={most},{part}") == {"app;alpha": most}
    for inputs in ([f"--weighted-input={most},{part}", part], [f"--weighted-input={2**63},{part}"]):
        assert "2^63" in refused(profgen, *inputs)
    # Branches outnumber samples, and a profile of them has no use for periods.
    assert "2^63" in refused(profgen, f"--weighted-input={2**62},{part}", "--next", "-o", "b.prof")


@pytest.mark.parametrize("lbr", [True, False])
def test_every_format_takes_a_huge_weight(profgen, mix, lbr):
    crowd(mix, Recording("cycles", lbr=lbr), exact=False)
    heavy = f"--weighted-input={2**43},{save(profgen, 'a')}"
    for request in every_format(mix):
        assert output(profgen, "merge", heavy, *request)
    assert sum(folded(profgen, "merge", heavy).values()) == 900 * 2**43


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_builds_at_one_path_are_never_mixed(profgen, make, build_id):
    variants = ("-O2", "-O0", "-fcf-protection")
    builds = [make(f"{CLANG} {flag} -Wl,--build-id={build_id} leaves.c") for flag in variants]
    parts, alone = [], []
    for times, binary in enumerate(builds[:2], 2):
        installed = Binary(Path(shutil.copy(binary, "app")).absolute())
        parts.append(visitor(profgen, f"host{times}", installed, "alpha", times))
        alone.append(profgen.text("app", "-i", f"host{times}.data").encode())
    assert alone[0] != alone[1]
    Path("both.counts").write_bytes(summed(profgen, *parts))
    assert summed(profgen, *parts[::-1]) == Path("both.counts").read_bytes()
    merge = ("merge", "both.counts", "--format=text", "--binary")
    for used, (binary, expected) in enumerate(zip(builds, alone, strict=False), 2):
        result = profgen.succeeds(*merge, binary, "-o", "-")
        assert result.stdout == expected
        assert f"5 samples seen, {used} used" in result.stderr
    stacks = folded(profgen, "merge", "both.counts")
    assert (stacks["app;alpha"], sum(stacks.values())) == (3, 5)
    command = (profgen.build.driver, *merge, builds[2], "-o", profgen.OUTPUT)
    assert "was rebuilt" in profgen.command_fails(*command)


def test_a_stripped_copy_without_a_build_id_is_the_same_build(profgen, make):
    binary = make(f"{CLANG} -Wl,--build-id=none leaves.c")
    recording = Recording()
    recording.start(Binary(Path(shutil.copy(binary, "app")).absolute())).visit("alpha")
    run("strip", "app")
    recording.write()
    request = ("--binary", binary, "--format=text")
    assert b"alpha:" in output(profgen, "merge", save(profgen, "a"), *request)


def test_one_build_at_two_paths_is_one_object(profgen, leaves):
    copy = Binary(Path(shutil.copy(leaves, "renamed")).absolute())
    parts = [visitor(profgen, "a", leaves, "alpha", 2), visitor(profgen, "b", copy, "alpha", 3)]
    assert "1 event in 1 object" in profgen.succeeds("merge", *parts, "-o", "c.counts").stderr
    assert folded(profgen, "merge", "c.counts") == {"app;alpha": 5}


def test_saving_warns_of_a_build_that_it_cannot_be_sure_of(profgen, make):
    record(shutil.copy(make(BUSY), "./app"), options="--no-buildid --no-buildid-mmap")
    assert not profgen.succeeds("-o", "a.counts").warnings
    os.utime("app")
    assert "app (replaced)" in profgen.succeeds("-o", "a.counts").warnings
    os.remove("app")
    assert "cannot tell its builds apart" in profgen.succeeds("-o", "a.counts").warnings


def named_hosts(kind: int, path: bytes, *names: bytes) -> list[str]:
    """Files of hosts that each give one address another name."""
    at = counts_file.place(1, 0x40)
    for name in names:
        tables = [
            (counts_file.OBJECTS, [[kind, kind == 4, 0, 0, 0, b"", 1, [path]]]),
            (counts_file.NAMES, [[at, 0, name]]),
            (counts_file.COMMANDS, [[b"app"]]),
            (counts_file.EVENT, [[b"page-faults", 1, 2, 0, 0, 1, *[0] * 6]]),
            (counts_file.SHARES, [[1, 1, 0]]),
            (counts_file.SAMPLES, [[at, 0, 0, 0, 0, 1, 1, 0]]),
        ]
        Path(name.decode()).write_bytes(counts_file.seal(counts_file.encode(tables)))
    return [name.decode() for name in names]


def test_jit_names_that_clash_are_not_guessed(profgen):
    files = named_hosts(3, b"/tmp/perf-1.map", b"f", b"g", b"h")
    assert folded(profgen, "merge", "f") == {"app;f": 1}
    assert folded(profgen, "merge", *files) == {"app;[several functions]": 3}
    assert len({summed(profgen, *order) for order in itertools.permutations(files)}) == 1


def test_kernels_without_build_ids_that_differ_are_refused(profgen):
    files = named_hosts(4, b"[kernel.kallsyms]", b"f", b"g")
    assert "g: its [kernel.kallsyms] is another build" in refused(profgen, *files)


def test_events_of_one_name_that_differ_are_refused(profgen, leaves):
    plain = visitor(profgen, "plain", leaves, "alpha", lbr=False)
    stacks = visitor(profgen, "stacks", leaves, "alpha")
    assert f"stacks.counts: its event {TAKEN} is not" in refused(profgen, plain, stacks)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--pid=1", "give it when the counts are made"),
        ("-i perf.data", "merge reads no recording"),
        ("--filter=a==1", "counts hold no fields"),
        ("--weight=bytes", "counts hold no fields"),
        ("--next --sample-period=9 -o b.prof", "scale with --weighted-input"),
        ("--next -o a.counts", "would replace the input a.counts"),
    ],
)
def test_what_counts_cannot_do_is_refused(profgen, leaves, options, advice):
    part = visitor(profgen, "a", leaves, "alpha")
    assert advice in refused(profgen, part, *options.split(), status=USAGE)

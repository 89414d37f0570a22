# SPDX-License-Identifier: GPL-2.0-only
"""`perf profgen record`, with the real perf. A wrapper of it stands in for other processors."""

import os
import shlex
import signal
from itertools import pairwise
from pathlib import Path

import pytest

from support.commands import run
from support.mock_perf import machine, mock_perf
from support.product import USAGE, Product
from support.profiles import hits
from support.programs import CLANG

BY_IP = ("--leading-ip-only", *Product.TEXT)
LEAVES_A_TRACE = ("--", "touch", "ran")


@pytest.fixture
def spin(make):
    return make(f"{CLANG} spin.c", "spin")


def sampled(path: Path = Product.OUTPUT) -> set[str]:
    return {name for name, count in hits(path.read_text()).items() if count > 5}


@pytest.mark.quick
def test_a_file_has_build_ids_and_the_event_that_was_announced(profgen, spin):
    said = profgen.succeeds("record", "-i", "kept", "--", spin, "first").stderr
    event = run("perf", "evlist", "-v", "-i", "kept").stdout
    assert f"recording {event.split(': ')[0]} with " in said
    assert "build_id: 1" in event
    assert "CALLCHAIN" in event
    assert os.listdir() == ["kept"]
    assert hits(profgen.text(spin, "--leading-ip-only", "-i", "kept"))["first"] > 5


@pytest.mark.parametrize("options", ["-o out.prof -q", "-q --output=out.prof", "--output out.prof"])
def test_the_command_starts_where_the_options_end(profgen, spin, options):
    command = ("sh", "-c", '"$0" first; echo "$@"', spin, "-o", "--", "its own")
    result = profgen.succeeds("record", "--format", "text", *options.split(), *command)
    assert result.stdout == b"-o -- its own\n"
    assert "first" in sampled()


@pytest.mark.parametrize("line", ["", "--", "-o p", "-o p --", "-o"])
def test_no_command(profgen, line):
    command = (profgen.build.driver, "record", *line.split())
    assert "needs a command" in profgen.command_fails(*command, status=USAGE)


@pytest.mark.quick
def test_a_stream_leaves_the_command_its_input_and_output(profgen, spin):
    script = f"cat; {shlex.quote(os.fspath(spin))} second; exit 3"
    result = profgen.succeeds("record", *BY_IP, "--", "sh", "-c", script, feed=b"hello")
    assert result.stdout == b"hello"
    assert "exited with status 3" in result.warnings
    assert sampled() == {"second"}
    assert os.listdir() == ["out.prof"]


def test_it_asks_for_no_more_than_an_ordinary_user_may_have(profgen, spin):
    powerless = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.getuid() == 0 else ()
    result = profgen.command(
        *powerless, profgen.build.driver, "record", *BY_IP, "--", spin, "first"
    )
    # Only some kernels have a level above 2.
    if result.status and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        assert "sysctl kernel.perf_event_paranoid=2" in result.errors
    else:
        assert result.status == 0, result.stderr
        assert sampled() == {"first"}


def test_a_profile_on_standard_output_is_alone_there(profgen, spin):
    command = ("sh", "-c", 'echo chatter; "$0" first', spin)
    result = profgen.succeeds("record", "--leading-ip-only", "--format=text", "--", *command)
    assert result.stdout.startswith(b"first:")
    assert "chatter" in result.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("options", [BY_IP, ()])
def test_ctrl_c_keeps_what_was_recorded(profgen, spin, send, options):
    command = ("sh", "-c", '"$0" first; echo; exec sleep 600', spin)
    process = profgen.start(
        profgen.build.driver, "record", *options, "--", *command, start_new_session=True
    )
    process.stdout.readline()
    send(process.pid, signal.SIGINT)
    result = profgen.finish(process)
    assert result.status == 0, result.stderr
    if not options:
        profgen.succeeds(*BY_IP)
    assert sampled() == {"first"}


@pytest.mark.parametrize("pmu", ["msr", "cpu", "armv8_pmuv3_0", "other/cpus"])
def test_perf_is_not_asked_for_counters_that_sysfs_lacks(profgen, spin, pmu):
    for name in "software", pmu:
        Path("sys/bus/event_source/devices", name).mkdir(parents=True)
    env = mock_perf('echo "$*" >>runs') | {"SYSFS_PATH": "sys"}
    profgen.succeeds("record", "--", spin, "first", env=env)
    assert (len(Path("runs").read_text().splitlines()) == 1) == (pmu == "msr")


@pytest.mark.parametrize("options", [BY_IP, ("-i", Product.OUTPUT)])
def test_failures_leave_the_output_whole(profgen, spin, options):
    record = (profgen.build.driver, "record", *options, "--")
    assert "cannot run ./absent" in profgen.command_fails(*record, "./absent")
    fails_late = mock_perf('case "$*" in *--control*) perf "$@"; echo why >&2; exit 7 ;; esac')
    errors = profgen.command_fails(*record, spin, "first", env=fails_late)
    assert "status 7" in errors and "why" in errors
    refuses = mock_perf("echo 'Consider adjusting perf_event_paranoid' >&2; exit 255")
    assert "sysctl kernel.perf_event_paranoid=2" in profgen.command_fails(
        *record, spin, env=refuses
    )


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--nonsense", USAGE, "unknown option"),
        ("-e cycles -o p", USAGE, "-e is an option of perf record"),
        ("-j any", USAGE, "-j is an option of perf record"),
        ("-o absent/p", 1, "cannot write"),
        ("-i absent/p", 1, "cannot write"),
        ("-o p --binary=absent", 1, "--binary"),
        ("-o p -i q", USAGE, "either"),
        ("-o p --tid=1", USAGE, "--tid"),
        ("-o p.svg --filter=fd==1", USAGE, "tracepoints"),
        ("-o p.svg --weight=count", USAGE, "tracepoints"),
        ("--mmap-pages=many", 1, "--mmap-pages"),
        ("-o p --perf-event=page-faults", USAGE, "matches nothing"),
    ],
)
def test_mistakes_are_found_before_the_command_runs(profgen, options, status, words):
    command = (profgen.build.driver, "record", *options.split(), *LEAVES_A_TRACE)
    assert words in profgen.command_fails(*command, status=status)


def recorded_events() -> list[str]:
    words = Path("command").read_text().split()
    return [word for before, word in pairwise(words) if before == "-e" and word != "dummy:u"]


INTEL = ("br_inst_retired.near_taken:u*", "br_misp_retired.all_branches/*", "cycles*")
SECOND_EVENT = "cycles/period=1000003,branch_type=no,call-graph=fp/"


@pytest.mark.parametrize(
    ("offered", "event", "misses"),
    [
        (INTEL, "br_inst_retired.near_taken:upp", "br_misp_retired.all_branches/period=10007/upp"),
        (("ex_ret*", "branch-misses/*/u"), "ex_ret_brn_tkn:u", "branch-misses/period=10007/u"),
        (
            ("ex_ret*", "branch-misses/*=no/u"),
            "ex_ret_brn_tkn:u",
            "branch-misses/period=10007,branch_type=no/u",
        ),
        # Arm's driver accepts pp, though it has no precise events.
        (
            ("br_retired:u", "br_mis_pred_retired/*", "branch-misses/*"),
            "br_retired:u",
            "br_mis_pred_retired/period=10007/u",
        ),
        (("cycles:u", "branch-misses/*/u"), "cycles:u", "branch-misses/period=10007/u"),
    ],
)
def test_the_best_events_win(profgen, spin, offered, event, misses):
    options = ("--misses", "--format=branches", "--", spin, "first")
    said = profgen.run("record", *options, env=machine(*offered)).stderr
    assert recorded_events() == [event, misses]
    assert ("-j" in Path("command").read_text().split()) == (event != "cycles:u")
    assert f"recording {event} with" in said
    assert misses in said
    assert ("they are precise" in said) == (offered == INTEL)


@pytest.mark.parametrize(
    ("outputs", "events", "chains"),
    [
        ("-o a.prof", ["br_inst"], None),
        ("-o a.html", ["cycles:"], "dwarf" if os.uname().machine == "x86_64" else "fp"),
        ("-o default.pgo", ["cycles:"], "dwarf"),
        ("-o default.pgo -g", ["cycles:"], "fp"),
        ("-o a.html --next -o a.prof", ["br_inst", SECOND_EVENT], None),
        ("-o a.counts", ["br_inst", SECOND_EVENT], None),
        ("", ["br_inst", SECOND_EVENT], None),
    ],
)
def test_the_events_follow_from_the_outputs(profgen, spin, outputs, events, chains):
    profgen.succeeds("record", *outputs.split(), "--", spin, "first", env=machine(*INTEL))
    assert [
        got[: len(start)] for got, start in zip(recorded_events(), events, strict=True)
    ] == events
    assert dict(pairwise(Path("command").read_text().split())).get("--call-graph") == chains


def test_perf_takes_the_terms_of_a_second_event(profgen, spin):
    """A timer stands in for the branches, and the trials hide that."""
    env = mock_perf("""
        for word; do
            shift
            case $word in
            -j | any,u) continue ;;
            br_inst*) word=task-clock:u ;;
            cycles*) exit 129 ;;
            esac
            set -- "$@" "$word"
        done
        case "$*" in *" -- "*) exec perf "$@" >/dev/null ;; esac
    """)
    profgen.succeeds("record", spin, "first", env=env)
    first, second = run("perf", "evlist", "-v").stdout.splitlines()[:2]
    assert "CALLCHAIN" not in first
    assert second.startswith("cpu-clock/period=200003,") and "CALLCHAIN" in second


def test_spe_serves_where_there_are_no_branch_stacks(profgen, spin):
    options = ("--misses", "--profile-density-threshold=0", "-o", "a.prof", spin, "first")
    result = profgen.succeeds("record", *options, env=machine("arm_spe/*/u", "cycles*"))
    assert "recording arm_spe/" in result.stderr and not result.warnings
    assert not {"-j", "-k", "--call-graph"} & set(Path("command").read_text().split())


def test_no_miss_event(profgen, spin):
    env = machine("cpu-clock*")
    result = profgen.succeeds("record", "--misses", "--", spin, "first", env=env)
    assert "no branch-miss event" in result.warnings
    command = (profgen.build.driver, "record", "--misses", *BY_IP, *LEAVES_A_TRACE)
    assert "no branch-miss event" in profgen.command_fails(*command, env=env)


def test_each_profile_gets_its_event(profgen, spin):
    env = mock_perf("""
        for word; do
            shift
            case $word in
            any,u) exit 129 ;;
            branch-misses/*) word=task-clock/period=10007,name=branch-misses/u ;;
            esac
            set -- "$@" "$word"
        done
    """)
    options = ("--misses", "-o", "execution", "--next", *BY_IP)
    said = profgen.succeeds("record", *options, "--", spin, "first", env=env).stderr
    execution, misses = said.split("perf-profgen: wrote ")[1:]
    assert "used, of branch-misses" in misses
    assert "used, of run-ahead" in execution


def test_a_miss_event_that_perf_leaves_out_in_silence(profgen, spin):
    """perf 7 goes on without an event that it cannot open."""
    env = mock_perf("""
        for word; do
            shift
            case $word in
            any,u) exit 129 ;;
            branch-misses/*/u) word=task-clock/period=10007,name=branch-misses/u ;;
            br*/period=*) word=dummy:u ;;
            esac
            set -- "$@" "$word"
        done
    """)
    said = profgen.succeeds("record", "--misses", *BY_IP, "--", spin, "first", env=env).stderr
    assert "recording branch misses as branch-misses/period=10007/u:" in said
    assert "used, of branch-misses" in said


def test_an_announced_miss_event_is_recorded(profgen, spin):
    result = profgen.succeeds("record", "--misses", spin, "first")
    recorded = run("perf", "evlist").stdout
    assert ("recording branch misses" in result.stderr) == ("_mis" in recorded.replace("-", "_"))


def kinds_of_core(**events: str) -> dict[str, str]:
    """A sysfs for the real perf, with a PMU for each of two CPUs. Their events are timers.

    Like a processor's, each event opens only on the CPU of its PMU.
    """
    cpus = sorted(os.sched_getaffinity(0))[:2]
    assert len(cpus) == 2, "this test needs two CPUs"
    for cpu, (pmu, names) in zip(cpus, events.items(), strict=True):
        files = {"type": 1, "cpus": cpu, "format/event": "config:0-63"}
        for name, text in (files | {f"events/{n}": "event=0" for n in names.split()}).items():
            path = Path("sys/bus/event_source/devices", pmu, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
    Path("sys/devices").mkdir()
    Path("sys/devices/system").symlink_to("/sys/devices/system")
    return mock_perf("""
        export SYSFS_PATH=$PWD/sys
        for word; do
            shift
            case $word in
            -j) continue ;;
            any,u) word=-g ;;
            br_retired:u | ex_ret_brn_tkn:u)
                name=${word%:u} word=
                for event in sys/bus/event_source/devices/*/events/$name; do
                    pmu=${event%/events/*}
                    word=${word:+$word,}${pmu##*/}/$name/u
                done ;;
            br*:u* | cycles*) exit 129 ;;
            esac
            set -- "$@" "$word"
        done
    """) | {"SYSFS_PATH": str(Path("sys").absolute())}


def on_two_cpus() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def test_big_and_little_cores_give_one_profile(profgen, spin):
    env = kinds_of_core(armv8_cortex_a53="br_retired", armv8_cortex_a72="br_retired")
    little, big = sorted(os.sched_getaffinity(0))[:2]
    command = ("sh", "-c", f'taskset -c {little} "$0" first; taskset -c {big} "$0" second', spin)
    arguments = ("record", "--binary", spin, *BY_IP, *command)
    result = profgen.succeeds(*arguments, env=env, preexec_fn=on_two_cpus)
    assert "armv8_cortex_a53/br_retired/u and armv8_cortex_a72/br_retired/u" in result.stderr
    assert "left out" not in result.warnings
    assert sampled() == {"first", "second"}


def test_a_kind_of_core_that_lacks_the_event_is_named(profgen, spin):
    env = kinds_of_core(armv8_cortex_a53="", armv8_cortex_a72="br_retired")
    little, big = sorted(os.sched_getaffinity(0))[:2]
    result = profgen.succeeds("record", spin, "first", env=env, preexec_fn=on_two_cpus)
    assert f"br_retired on CPU {little} (armv8_cortex_a53)" in result.warnings
    pinned = ("taskset", "-c", str(big), profgen.build.driver, "record", spin, "first")
    result = profgen.command(*pinned, env=env)
    assert (result.status, result.warnings) == (0, "")


def test_an_event_that_reaches_every_core_is_preferred(profgen, spin):
    env = kinds_of_core(armv8_pmuv3_0="br_retired", armv8_pmuv3_1="br_retired ex_ret_brn_tkn")
    result = profgen.succeeds("record", spin, "first", env=env, preexec_fn=on_two_cpus)
    assert "recording br_retired:u" in result.stderr
    assert not result.warnings

# SPDX-License-Identifier: GPL-2.0-only
"""The tests' writer against the declarations of libperf and perf. `make check-perf` runs this."""

import json
import mmap
import os
import subprocess
from pathlib import Path

import pytest

import perfdata
from support import recording
from support.commands import run
from support.recording import MISSED, TAKEN, Recording

DECODER = Path(__file__).with_name("decode.c")
WORK = Path(os.environ["PERF_WORK"])
TOOLS = WORK / "source/tools"
# libperf's installed headers come first. Only perf itself declares the file's header.
FOLDERS = [WORK / "libperf/include", TOOLS / "perf", TOOLS / "include", TOOLS / "include/uapi"]
COMPILE = ["gcc", "-D_GNU_SOURCE", *(f"-I{folder}" for folder in FOLDERS)]

# How our constants are spelled there. What has no such prefix is a bit of the sample type.
PREFIXES = {
    "BRANCH_": "PERF_SAMPLE_BRANCH_",
    "CONTEXT_": "PERF_CONTEXT_",
    "FEATURE_": "HEADER_",
    "MISC_": "PERF_RECORD_MISC_",
    "RECORD_": "PERF_RECORD_",
    "": "PERF_SAMPLE_",
}
IRREGULAR = {
    "ATTR_SIZE": "PERF_ATTR_SIZE_VER7",
    "FEATURE_CPUS": "HEADER_NRCPUS",
    "HEADER_SIZE": "sizeof(struct perf_file_header)",
    "RECORD_ATTR": "PERF_RECORD_HEADER_ATTR",
    "RECORD_BUILD_ID": "PERF_RECORD_HEADER_BUILD_ID",
}
OUR_CHOICES = {"CPUS", "LOAD_ADDRESS", "PAGE", "UNMAPPED"}
# A bit field of a branch entry, for which perf has no constant.
UNDECLARED = {"FLAG_NOT_TAKEN"}


def declared(name: str) -> str:
    prefix = next(prefix for prefix in PREFIXES if name.startswith(prefix))
    return IRREGULAR.get(name, PREFIXES[prefix] + name.removeprefix(prefix))


@pytest.mark.parametrize("module", [perfdata, recording])
def test_every_constant(module):
    claims = [
        f'_Static_assert((__u64){declared(name)} == {value}ULL, "{name}");\n'
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, int) and name not in OUR_CHOICES | UNDECLARED
    ]
    assert len(claims) > 10
    Path("claims.c").write_text(f'#include "{DECODER}"\n' + "".join(claims))
    run(*COMPILE, "-fsyntax-only", "claims.c")


@pytest.fixture(scope="module")
def decoder(tmp_path_factory) -> Path:
    program = tmp_path_factory.mktemp("decoder") / "decode"
    run(*COMPILE, "-o", program, DECODER)
    return program


@pytest.fixture(params=["file", "stream"])
def layout(request) -> str:
    return request.param


@pytest.fixture
def decode(decoder, layout):
    def records(written: Recording, kind: int) -> list[dict]:
        content = written.write().read_bytes() if layout == "file" else written.stream()
        lines = subprocess.check_output(decoder, input=content, timeout=10).splitlines()
        return [record for record in map(json.loads, lines) if record["type"] == kind]

    return records


def check(record: dict, **expected) -> None:
    assert {name: record.get(name) for name in expected} == expected


def test_attributes(decode):
    taken, clock = decode(Recording(TAKEN, "cycles:u", chain=True), perfdata.RECORD_ATTR)
    fields = perfdata.IDENTIFIER | perfdata.IP | perfdata.TID | perfdata.TIME | perfdata.PERIOD
    check(taken, id=1, event_type=4, config=0x20C4, sample_period=1009, precise_ip=2)
    check(taken, sample_type=fields | perfdata.CALLCHAIN | perfdata.BRANCH_STACK)
    check(taken, branch_sample_type=perfdata.BRANCH_USER | perfdata.BRANCH_ANY)
    check(taken, exclude_kernel=1, exclude_user=0, mmap=1, mmap2=1, comm=1, sample_id_all=1)
    check(clock, id=2, event_type=0, precise_ip=0)


def test_names_travel_in_a_stream_and_build_ids_in_a_file(decode, layout, leaves):
    written = Recording(TAKEN, MISSED)
    written.start(leaves)
    if layout == "stream":
        updates = decode(written, perfdata.RECORD_EVENT_UPDATE)
        assert [(u["id"], u["name"]) for u in updates] == [(1, TAKEN), (2, MISSED)]
    else:
        (record,) = decode(written, perfdata.RECORD_BUILD_ID)
        check(record, filename=str(leaves.path), build_id=perfdata.build_id(leaves.path).hex())


@pytest.mark.parametrize("cpu", [False, True])
def test_tasks_and_mappings(decode, cpu):
    written = Recording(cpu=cpu)
    thread = recording.Thread(written, 11, 12, cpu=3)
    stamp = {"sample_pid": 11, "sample_tid": 12, "id": 1, "cpu": 3 if cpu else None}
    thread.rename("a name")
    thread.fork(tid=13)
    thread.mmap("/a/file", 0x5000, 0x2000, 0x1000)

    (comm,) = decode(written, recording.RECORD_COMM)
    check(comm, pid=11, tid=12, comm="a name", sample_time=10**9, **stamp)
    (fork,) = decode(written, recording.RECORD_FORK)
    check(fork, pid=13, ppid=11, tid=13, ptid=12, time=10**9 + 1000, **stamp)
    (mapping,) = decode(written, recording.RECORD_MMAP2)
    check(mapping, pid=11, tid=12, start=0x5000, len=0x2000, pgoff=0x1000, filename="/a/file")
    check(mapping, prot=mmap.PROT_READ | mmap.PROT_EXEC, flags=mmap.MAP_PRIVATE, **stamp)


@pytest.mark.parametrize("build_id", [None, "0123456789abcdef"])
def test_kernel_mappings(decode, build_id):
    written = Recording()
    written.map_kernel("[module]", 0x5000, 0x2000, 0x1000, build_id or "")
    (mapping,) = decode(written, recording.RECORD_MMAP2 if build_id else recording.RECORD_MMAP)
    check(mapping, pid=2**32 - 1, start=0x5000, len=0x2000, pgoff=0x1000, filename="[module]")
    check(mapping, build_id=build_id)


@pytest.mark.parametrize("index", [0, perfdata.BRANCH_HW_INDEX])
@pytest.mark.parametrize("cpu", [False, True])
def test_samples(decode, cpu, index):
    written = Recording(TAKEN, MISSED, chain=True, cpu=cpu, branch_type=perfdata.BRANCH_ANY | index)
    thread = recording.Thread(written, 11, 12, cpu=3)
    thread.sample(50, [(1, 2), (3, 4)], event=MISSED, callers=[60], period=7, missed=[(3, 4)])

    (sample,) = decode(written, recording.RECORD_SAMPLE)
    check(sample, id=2, ip=50, sample_pid=11, sample_tid=12, sample_time=10**9, period=7)
    check(sample, cpu=3 if cpu else None, chain=[recording.CONTEXT_USER, 50, 60])
    check(sample, branches=[[1, 2, 0, 1], [3, 4, 1, 0]], size_read=sample["size"])

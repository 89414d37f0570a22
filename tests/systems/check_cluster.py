# SPDX-License-Identifier: GPL-2.0-only
"""The recipes of docs/fleet.md, on a real sshd and a real Slurm that listen on loopback only."""

import getpass
import os
import re
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.commands import CHECKOUT, TIMEOUT, run
from support.merging import visitor
from support.product import WRAPPER
from support.views import folded

PARALLEL, SLURM = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs/fleet.md").read_text(), re.S)
PATH = f"{WRAPPER.parent}:{os.environ['PATH']}:/usr/sbin"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition: Callable[[], object]) -> None:
    end = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < end, [log.read_text() for log in Path().glob("*.log")]
        time.sleep(0.2)


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    with ExitStack() as stack:

        def start(*command: str) -> None:
            log = stack.enter_context(open(f"{Path(command[0]).name}.log", "w"))
            server = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(server.terminate)

        yield start


def test_gnu_parallel_over_ssh(profgen, leaves, serve):
    here, port = Path.cwd(), free_port()
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    Path("known").write_text(f"[127.0.0.1]:{port} {Path('host.pub').read_text()}")
    Path("sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {here}/host
        AuthorizedKeysFile {here}/user.pub
        AuthenticationMethods publickey
        StrictModes no
        PidFile none
        SetEnv PATH={PATH} PERF_PROFGEN_DRIVER={profgen.build.driver} HOME={Path.home()}
    """)
    Path("ssh_config").write_text(f"""
        Host web1
            Port {port}
        Host down
            Port {free_port()}
        Host *
            HostName 127.0.0.1
            IdentityFile {here}/user
            UserKnownHostsFile {here}/known
            BatchMode yes
    """)
    if not os.getuid():
        Path("/run/sshd").mkdir(exist_ok=True)
    serve("/usr/sbin/sshd", "-D", "-e", "-f", "sshd_config")
    wait_until(lambda: output("ssh", "-F", "ssh_config", "web1", "echo", "up"))
    for number in (1, 2, 3):
        visitor(profgen, f"it's run {number}", leaves, "alpha", number)
    lines = [f"{host}\t{here}/it's run {n}.data" for n, host in enumerate(["web1", "web1", ":"], 1)]
    bad = [f"web1\t{here}/lost.data", f"down\t{here}/it's run 1.data"]
    Path("fleet.sh").write_text(PARALLEL)

    for extra in ([], bad):
        Path("list").write_text("".join(f"{line}\n" for line in lines + extra))
        env = {"PARALLEL_SSH": f"ssh -F {here}/ssh_config", "FAN_IN": "2"}
        result = profgen.command("sh", "fleet.sh", "list", "fleet.counts", env=env)
        assert (result.status, result.stderr.count("\tFAILED")) == (bool(extra), len(extra)), (
            result.stderr
        )
        assert folded(profgen, "merge", "fleet.counts") == {"app;alpha": 1 + 2 + 3}
    assert Path("sshd.log").read_text().count("Accepted publickey") > len(lines)


def test_slurm(profgen, leaves, serve, monkeypatch):
    here, user, host = Path.cwd(), getpass.getuser(), socket.gethostname().partition(".")[0]
    Path("key").touch(0o600)
    Path("key").write_bytes(os.urandom(128))
    Path("slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        AuthInfo=socket={here}/munge
        SlurmUser={user}
        SlurmdUser={user}
        StateSaveLocation={here}/state
        SlurmdSpoolDir={here}/spool
        SlurmctldPidFile={here}/slurmctld.pid
        SlurmdPidFile={here}/slurmd.pid
        ProctrackType=proctrack/pgid
        MpiDefault=none
        SlurmdParameters=config_overrides
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        NodeName=one NodeHostname={host} NodeAddr=127.0.0.1 CPUs=1
        PartitionName=all Nodes=one Default=YES
    """)
    monkeypatch.setenv("SLURM_CONF", f"{here}/slurm.conf")
    files = [f"--{name}-file={here}/{name}" for name in ("key", "pid", "seed")]
    serve("munged", "--foreground", "--force", f"--socket={here}/munge", *files)
    wait_until(Path("munge").exists)
    serve("slurmctld", "-D")
    serve("slurmd", "-D", "-N", "one")
    wait_until(lambda: "idle\n" in output("sinfo", "-h", "-o", "%t"))
    for number in (1, 2):
        visitor(profgen, f"it's run {number}", leaves, "alpha", number)
    Path("recordings.txt").write_text("it's run 1.data\nlost.data\nit's run 2.data\n")

    result = profgen.command("sh", "-ec", SLURM)
    assert result.status == 0, result.stderr
    wait_until(lambda: Path("logs/merge.log").exists() and not output("squeue", "-h"))
    assert folded(profgen, "merge", "fleet.counts") == {"app;alpha": 1 + 2}
    assert re.findall("FAILED.*", Path("logs/merge.log").read_text()) == [
        "FAILED: lost.data; see logs/2.log"
    ]
    assert "lost.data" in Path("logs/2.log").read_text()

# SPDX-License-Identifier: GPL-2.0-only
"""Keeps tests/programs/epoll_server.c busy, and asks it what it has noticed."""

import subprocess
import threading
from contextlib import contextmanager

UNDISTURBED = "failed_calls=0 signals=0 wrong_bytes=0"


class Server:
    def __init__(self, process: subprocess.Popen):
        self.pid = process.pid
        self.stopping = False
        self._process = process
        self._answered = threading.Condition()
        self._noticed = ""

    def load(self) -> None:
        while not self.stopping:
            print(200, file=self._process.stdin, flush=True)
            noticed = self._process.stdout.readline().partition(" ")[2].strip()
            with self._answered:
                self._noticed = noticed
                self._answered.notify_all()

    def assert_undisturbed(self) -> None:
        """Every worker has served requests since the call."""
        with self._answered:
            assert self._answered.wait(60) and self._answered.wait(60)
            assert self._noticed == UNDISTURBED


@contextmanager
def busy(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        server = Server(process)
        loader = threading.Thread(target=server.load)
        loader.start()
        try:
            yield server
        finally:
            server.stopping = True
            loader.join(10)
            process.kill()

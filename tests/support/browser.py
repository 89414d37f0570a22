# SPDX-License-Identifier: GPL-2.0-only
"""Headless Chromium, driven with a real pointer and keyboard over its DevTools pipe."""

import json
import os
import select
import subprocess
import time
from pathlib import Path

from support.commands import TIMEOUT, Argument

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --log-level=3
    --remote-debugging-pipe --window-size=1280,800"""


class Browser:
    """One page. An exception or a dialog of the page's script fails the test."""

    def __init__(self, folder: Path):
        flags = [*FLAGS.split(), f"--user-data-dir={folder}"]
        # A test's own server can have a name that is not localhost. No other name resolves.
        flags.append("--host-resolver-rules=MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND")
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh", *flags]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"HOME": str(folder)},
        )
        self._unread = b""
        self._events: set[str] = set()
        self._session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def close(self) -> None:
        """Chromium ends when its pipe does."""
        self._process.communicate(timeout=TIMEOUT)

    def _receive(self) -> dict:
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], TIMEOUT)[0], "Chromium hangs"
            more = self._process.stdout.read(1 << 16)
            assert more, "Chromium ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        assert event not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), message
        self._events.add(event)
        return message

    def call(self, method: str, **parameters) -> dict:
        request = {"id": 1, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (answer := self._receive()):
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, path: Argument, fragment: str = "") -> None:
        self.load("about:blank")
        self.load(Path(path).absolute().as_uri() + fragment)
        assert not self.evaluate("document.querySelector('parsererror')?.textContent")

    def load(self, url: str) -> None:
        self._events.clear()
        self.call("Page.navigate", url=url)
        while "Page.loadEventFired" not in self._events:
            self._receive()

    def resize(self, width: int, height: int = 800) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.evaluate("0")

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not self.evaluate(condition):
            assert time.monotonic() < deadline, condition

    def select(self, selector: str, value: str) -> None:
        field = f"document.querySelector('{selector}')"
        self.evaluate(
            f"({field}.value = {json.dumps(value)}, {field}.dispatchEvent(new Event('change')))"
        )

    def evaluate(self, expression: str):
        """The value once the page has been drawn, and so has handled any scrolling."""
        drawn = f"new Promise(requestAnimationFrame).then(() => {expression})"
        answer = self.call(
            "Runtime.evaluate", expression=drawn, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector: str) -> str:
        return self.evaluate(f"document.querySelector('{selector}').textContent")

    def box(self, selector: str) -> dict[str, float]:
        """Relative to the window."""
        return self.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
        )

    def hover(self, box: dict) -> dict[str, float]:
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **middle)
        return middle

    def click(self, box: dict) -> None:
        middle = self.hover(box)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key * (len(key) == 1))
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

# SPDX-License-Identifier: GPL-2.0-only
"""How long the page takes in Chromium, with nearly 100,000 frames."""

import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from figures import Figure, Table
from generated import Generated, Shape
from harness import Bench
from steps import TOOLS

sys.path.append(str(TOOLS.parent))

from support.browser import Browser

ROUNDS = 5
COLUMNS = ["The frames", "Opening", "A click on a row", "A search", "From the leaves"]
SHAPES = {
    "Of 17,000 functions, most too thin to draw": Shape(17_000, 17_000, functions=17_000),
    "In deep stacks, all wide enough to draw": Shape(2000, 2000, functions=2000, depth=49),
}


def time_actions(browser: Browser, page: Path, rounds: int) -> list[Figure]:
    def search() -> None:
        browser.press("/", "f")
        browser.wait_for("document.querySelector('#matched').textContent.startsWith('Matched')")

    def seconds(action: Callable[[], object]) -> float:
        start = time.monotonic()
        action()
        browser.evaluate("0")
        return time.monotonic() - start

    actions: list[Callable[[], object]] = [
        lambda: browser.open(page),
        lambda: browser.click(browser.box("#costs tbody tr")),
        search,
        lambda: browser.select("#from", "leaves"),
    ]
    times = [[seconds(action) for action in actions] for _ in range(rounds)]
    return [Figure(column) for column in zip(*times, strict=True)]


def run(bench: Bench) -> None:
    table = Table(COLUMNS)
    with closing(Browser(bench.results / "chromium")) as browser:
        for title, shape in SHAPES.items():
            data = Generated(bench.workloads.folder / "growth", shape)
            page = bench.profile(f"{data.folder.name}.html", data.objects[0], data.plain)
            table.add(title, *time_actions(browser, page, bench.rounds))
            bench.check(not browser.text("#pruned"), f"{page.name} leaves no frame out")
    bench.show(table)

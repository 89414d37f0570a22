# SPDX-License-Identifier: GPL-2.0-only
"""How long the page takes in Chromium, with 10,000 frames and with 100,000."""

import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from generated import Generated, Shape
from harness import Bench
from steps import TOOLS

sys.path.append(str(TOOLS.parent))

from support.browser import Browser

RUNS = 3
MOST_GROWTH = 13
SHAPES = {
    "Many functions, too thin to draw": [Shape(n, n, functions=n) for n in (1700, 17_000)],
    "Deep stacks, all just wide enough": [Shape(2000, 2000, 2000, depth) for depth in (5, 49)],
}


def best_times(browser: Browser, page: Path) -> dict[str, float]:
    def search() -> None:
        browser.press("/", "f")
        browser.wait_for("document.querySelector('#matched').textContent.startsWith('Matched')")

    actions: dict[str, Callable[[], object]] = {
        "opening": lambda: browser.open(page),
        "a click on a row": lambda: browser.click(browser.box("#costs tbody tr")),
        "a search for all": search,
        "from the leaves": lambda: browser.select("#from", "leaves"),
    }
    best = dict.fromkeys(actions, float("inf"))
    for _ in range(RUNS):
        for label, action in actions.items():
            start = time.monotonic()
            action()
            browser.evaluate("0")
            best[label] = min(best[label], time.monotonic() - start)
    return best


def make_page(bench: Bench, shape: Shape) -> Path:
    data = Generated(bench.workloads.folder / "growth", shape)
    return bench.profile(f"{data.folder.name}.html", data.objects[0], data.plain)


def compare(bench: Bench, browser: Browser, shapes: list[Shape]) -> None:
    small, large = (best_times(browser, make_page(bench, shape)) for shape in shapes)
    bench.expect(not browser.text("#pruned"), "no frame is left out")
    for label, seconds in large.items():
        growth = seconds / small[label]
        bench.expect(
            growth <= MOST_GROWTH,
            f"{label}: {seconds:.2f} s, {growth:.1f} times as long; target at most {MOST_GROWTH}",
        )


def run(bench: Bench) -> None:
    with closing(Browser(bench.results / "chromium")) as browser:
        for title, shapes in SHAPES.items():
            print(f"  {title}:")
            compare(bench, browser, shapes)

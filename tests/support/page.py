# SPDX-License-Identifier: GPL-2.0-only
"""Reads what the page and the flame graph show in Chromium."""

import pytest

from support.browser import Browser

ROW = 16
FRAMES = """[...document.querySelectorAll('#plot rect')].map((rect) => ({
    ...rect.getBoundingClientRect().toJSON(),
    label: rect.nextSibling?.textContent ?? "",
    fill: getComputedStyle(rect).fill,
}))"""
ONLY_SVG = pytest.mark.parametrize("output", ["out.svg"])
ONLY_PAGE = pytest.mark.parametrize("output", ["out.html"])


def frame(page: Browser, label: str) -> dict:
    """The widest with that label."""
    return max((f for f in page.evaluate(FRAMES) if f["label"] == label), key=lambda f: f["width"])


def details(page: Browser, box: dict) -> str:
    page.hover(box)
    return page.text("#details")


def shape(page: Browser) -> list[tuple[int, str, int, int]]:
    """Each frame's row and label, and its edges in percent of the plot."""
    frames = page.evaluate(FRAMES)
    left, bottom = min(f["x"] for f in frames), max(f["y"] for f in frames)
    width = max(f["width"] for f in frames)
    return sorted(
        (
            round((bottom - f["y"]) / ROW),
            f["label"],
            *(round((f[edge] - left) * 100 / width) for edge in ("left", "right")),
        )
        for f in frames
    )


def search(page: Browser, query: str) -> str:
    page.press("Escape")
    page.click(page.box("#search"))
    page.press(*query)
    page.wait_for("!document.querySelector('#matched').textContent.startsWith('Searching')")
    return page.text("#matched")


def table(page: Browser, selector: str = "#costs tbody") -> list[list[str]]:
    cells = "(row) => [...row.children].map((cell) => cell.textContent)"
    return page.evaluate(f"[...document.querySelectorAll('{selector} tr')].map({cells})")


def in_sight(page: Browser, selector: str) -> bool:
    box, graph = page.box(selector), page.box("#graph")
    return (
        graph["top"] - 1 <= box["top"]
        and box["bottom"] <= graph["bottom"] + 1
        and box["width"] > 20
    )

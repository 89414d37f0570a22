# SPDX-License-Identifier: GPL-2.0-only
"""The flame graph, as Chromium shows it."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import scenes
from support.browser import Browser
from support.commands import CHECKOUT
from support.recording import MISC_KERNEL, Recording, Thread
from support.scenes import SHOWN
from support.views import CALLS, after_call, start

WIDTH, ROW = 1180, 16
SVG = "{http://www.w3.org/2000/svg}"
FRAMES = """[...document.querySelectorAll('#plot rect')].map((rect) => ({
    ...rect.getBoundingClientRect().toJSON(),
    label: rect.nextSibling?.textContent ?? "",
    fill: getComputedStyle(rect).fill,
}))"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def show(profgen, browser):
    def write_and_open(*options: str) -> Browser:
        profgen.succeeds("-o", "out.svg", *options)
        browser.open("out.svg")
        return browser

    return write_and_open


@pytest.fixture
def page(show, make) -> Browser:
    scenes.calls(make(CALLS))
    return show("--perf-event=cycles")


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
    return sorted(
        (
            round((bottom - f["y"]) / ROW),
            f["label"],
            *(round((f[edge] - left) * 100 / WIDTH) for edge in ("left", "right")),
        )
        for f in frames
    )


def search(page: Browser, query: str) -> str:
    page.press("Escape")
    page.click(page.box("#search"))
    page.press(*query)
    return page.text("#matched")


WHOLE = [
    (0, "all", 0, 100),
    (1, "app", 0, 100),
    (2, "main", 0, 100),
    (3, "leaf", 0, 10),
    (3, "outer", 10, 100),
    (4, "middle", 10, 70),
    (5, "inner", 10, 70),
    (6, "leaf", 10, 50),
    (6, "outer", 50, 70),
    (7, "middle", 50, 70),
    (8, "inner", 50, 70),
    (9, "leaf", 50, 70),
]


def test_the_picture_is_the_same_without_its_script(page):
    assert shape(page) == WHOLE
    assert page.text("#heading") == "cycles: 9 samples, 1000 events"
    tree = ElementTree.parse("out.svg")
    tree.getroot().remove(tree.find(f"{SVG}script"))
    tree.write("still.svg")
    page.open("still.svg")
    assert shape(page) == WHOLE


def test_hover(page, show):
    assert details(page, frame(page, "outer")) == "outer (8 samples, 900 events, 90.00%)"
    assert details(page, frame(page, "inner")) == "inner (5 samples, 600 events, 60.00%, inlined)"
    assert details(page, page.box("#heading")) == ""
    show("--perf-event=page-faults", "--weight=samples")
    assert details(page, frame(page, "outer")) == "outer (1 sample, 33.33%)"


def test_zoom_and_reset(page):
    page.click(frame(page, "inner"))
    callers = [(row, name, 0, 100) for row, name, _, _ in WHOLE if row <= 5 and name != "leaf"]
    assert shape(page)[:8] == [*callers, (6, "leaf", 0, 67), (6, "outer", 67, 100)]
    assert details(page, frame(page, "leaf")) == "leaf (4 samples, 400 events, 40.00%)"
    page.click(page.box("#reset"))
    assert shape(page) == WHOLE
    assert page.box("#reset")["width"] == 0
    page.click(frame(page, "leaf"))
    assert len(shape(page)) == 7
    page.press("Escape")
    assert shape(page) == WHOLE


def test_search_counts_each_stack_once(page):
    plain = page.evaluate(FRAMES)
    page.press("/", *"outer")
    assert page.text("#matched") == "Matched: 90.00%"
    assert [f["label"] for f in page.evaluate(FRAMES) if f not in plain] == ["outer", "outer"]
    assert search(page, "^(leaf|inn)") == "Matched: 70.00%"
    assert search(page, "all") == search(page, "(") == "Matched: 0.00%"
    page.press("Escape")
    assert (page.text("#matched"), page.evaluate(FRAMES)) == ("", plain)


def test_kinds_of_frames_have_the_colours_of_the_legend(show, make):
    code, pid = 0x7F12_3456_0000, os.getpid()
    thread = Thread(Recording("cycles", lbr=False, chain=True), pid, pid)
    thread.exec(make(CALLS))
    thread.mmap("//anon", code, 0x1000)
    thread.sample(code, callers=[after_call(thread, "outer")])
    thread.sample(0xFFFF_FFFF_8100_0000, mode=MISC_KERNEL)
    thread.recording.write()
    jit_map = Path(f"/tmp/perf-{pid}.map")
    jit_map.write_text(f"{code:x} 20 generated\n")
    try:
        page = show()
    finally:
        jit_map.unlink()
    legend = page.evaluate(FRAMES.replace("#plot", "#legend"))
    colours = {entry["label"]: entry["fill"] for entry in legend}
    kinds = {"command": "app", "user": "outer", "inlined": "inner", "JIT": "generated"}
    kinds["kernel"] = "[unknown]+0xffffffff81000000"
    assert {kind: frame(page, label)["fill"] for kind, label in kinds.items()} == colours
    assert len(set(colours.values())) == len(kinds)


def test_thin_frames_are_searched_and_appear_on_zoom(show, leaves):
    thread = start(leaves)
    alpha, beta, delta, main = map(thread.program.address, ("alpha", "beta", "delta", "main"))
    thread.sample(main, period=989_900)
    thread.sample(alpha, period=10_000)
    thread.sample(beta, callers=[alpha + 1], period=100)
    thread.sample(delta, period=0)
    thread.recording.write()
    page = show()
    assert len(page.evaluate(FRAMES)) == 4
    assert search(page, "beta") == "Matched: 0.01%"
    page.click(min(page.evaluate(FRAMES), key=lambda f: f["width"]))
    thinnest = min(page.evaluate(FRAMES), key=lambda f: f["width"])
    assert details(page, thinnest) == "beta (1 sample, 100 events, 0.01%)"


def test_a_huge_profile_declares_what_it_leaves_out(show, leaves):
    thread = start(leaves)
    alpha = thread.program.address("alpha")
    thread.mmap("/gone.so", 0x10000, 0x1000)
    thread.sample(alpha, period=99_000)
    for outermost in range(0x10001, 0x10001 + 1000):
        thread.sample(alpha, callers=[alpha + 1] * 100 + [outermost], period=1)
    thread.recording.write()
    page = show()
    assert page.text("#pruned").startswith("Left out: 102000 frames, each under 0.002%")
    assert (
        details(page, frame(page, "app")) == "app (1001 samples, 100000 events, 100.00%, command)"
    )
    assert search(page, "alpha") == "Matched: ≥ 99.00%"


def test_the_controls_stay_in_the_window_over_deep_stacks(show, make):
    thread = start(make(CALLS))
    thread.sample(thread.program.address("leaf"), callers=[after_call(thread, "outer")] * 100)
    thread.recording.write()
    page = show()
    height = page.evaluate("innerHeight")
    assert 0 < frame(page, "all")["y"] < height
    assert search(page, "leaf") == "Matched: 100.00%"
    page.evaluate("scrollTo(0, 0)")
    assert details(page, frame(page, "leaf")).startswith("leaf (1 sample, ")
    assert 0 < page.box("#details")["y"] < height


@pytest.mark.parametrize("markup", ["", "</metadata><script>alert(1)</script>]]>&amp;"])
def test_names_stay_text(show, markup):
    scenes.hostile(f"f{scenes.HOSTILE}{markup}")
    page = show()
    name = f"f{SHOWN}{markup}"
    assert [label for _, label, _, _ in shape(page)] == ["all", SHOWN, "main", name]
    assert page.text("#heading").startswith(f"e{SHOWN}: 1 sample")
    assert details(page, frame(page, name)) == f"{name} (1 sample, 5 events, 100.00%)"
    assert search(page, "f<&\"';") == "Matched: 100.00%"
    assert name in [text.text for text in ElementTree.parse("out.svg").iter(f"{SVG}text")]


def test_long_names_are_cut_between_characters(show):
    name = "é𝛌" * 1000
    scenes.hostile(name)
    page = show()
    label = shape(page)[-1][1]
    assert label == name[: len(label) - 1] + "…"
    assert label in [text.text for text in ElementTree.parse("out.svg").iter(f"{SVG}text")]
    assert details(page, frame(page, label)).endswith("… (1 sample, 5 events, 100.00%)")
    assert page.text("#plot title").startswith(name)


def test_several_events_need_a_choice(profgen, make):
    scenes.calls(make(CALLS))
    command = (profgen.build.driver, "--format=flamegraph", "-o", profgen.OUTPUT)
    assert "--perf-event" in profgen.command_fails(*command, status=None)


def test_the_picture_in_the_manual_works(browser):
    browser.open(CHECKOUT / "docs/flamegraph.svg")
    assert "100.00%" in details(browser, frame(browser, "all"))

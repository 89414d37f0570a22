# SPDX-License-Identifier: GPL-2.0-only
"""The flame graph, as Chromium shows it from an SVG file and from the page."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import scenes
from support.browser import Browser
from support.commands import CHECKOUT
from support.page import FRAMES, ONLY_PAGE, ONLY_SVG, details, frame, in_sight, search, shape, table
from support.recording import MISC_KERNEL, Recording, Thread
from support.scenes import SHOWN
from support.views import CALLS, after_call, start

SVG = "{http://www.w3.org/2000/svg}"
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


@pytest.mark.quick
@ONLY_SVG
def test_the_picture_is_the_same_without_its_script(page):
    assert shape(page) == WHOLE
    assert page.text("#heading") == "cycles: 9 samples, 1,000 events"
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
    assert page.evaluate("document.querySelector('#reset').disabled")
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
    assert search(page, "all") == "Matched: 0.00%"
    assert search(page, "(") == "No name has that text, and it is no pattern: Unterminated group"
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
    legend = page.evaluate(
        FRAMES.replace("#plot", "#legend").replace("rect.next", "rect.parentNode.next")
    )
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


def test_crowded_frames_share_shapes_and_can_still_be_chosen(show, leaves):
    thread = start(leaves)
    alpha, beta = map(thread.program.address, ("alpha", "beta"))
    thread.mmap("/gone.so", 0x10000, 0x1000)
    for n in range(200):
        thread.sample(alpha, callers=[beta + 1] * 20 + [0x10101 + n], period=1)
    thread.recording.write()
    page = show()
    assert len(page.evaluate(FRAMES)) == 2
    assert page.evaluate("document.querySelectorAll('#plot path').length") > 0

    base = frame(page, "app")
    width = base["width"] / 200
    thin = base | {"x": base["x"] + 100 * width, "y": base["y"] - 16, "width": width}
    assert details(page, thin).startswith("gone.so+0x165 (1 sample")
    page.click(thin)
    assert len(page.evaluate(FRAMES)) == 24


def test_a_huge_profile_keeps_exact_costs_and_declares_what_it_leaves_out(show, leaves):
    thread = start(leaves)
    alpha, beta, delta = map(thread.program.address, ("alpha", "beta", "delta"))
    thread.mmap("/gone.so", 0x10000, 0x1000)
    thread.sample(alpha, period=98_000)
    for outermost in range(0x10001, 0x10001 + 2000):
        thread.sample(beta, callers=[delta + 1] + [alpha + 1] * 100 + [outermost], period=1)
    thread.recording.write()
    page = show()
    assert "[thin frames]" in page.text("#pruned")
    assert details(page, frame(page, "app")) == (
        "app (2,001 samples, 100,000 events, 100.00%, command)"
    )
    assert {row[4]: (row[0], row[2]) for row in table(page)[:4]} == {
        "alpha": ("98.00%", "100.00%"),
        "beta": ("2.00%", "2.00%"),
        "delta": ("0.00%", "2.00%"),
        "[thin frames]": ("0.00%", "2.00%"),
    }
    assert search(page, "alpha") == "Matched: ≥ 98.00%"
    page.click(frame(page, "app"))
    assert table(page)[0][2] == "≥ 98.00%"


def test_the_controls_stay_in_the_window_over_deep_stacks(show, make):
    thread = start(make(CALLS))
    thread.sample(thread.program.address("leaf"), callers=[after_call(thread, "outer")] * 100)
    thread.recording.write()
    page = show()
    height = page.evaluate("innerHeight")
    assert 0 < frame(page, "all")["y"] < height
    assert search(page, "leaf") == "Matched: 100.00%"
    page.evaluate("document.querySelector('#graph').scrollTo(0, 0)")
    assert details(page, frame(page, "leaf")).startswith("leaf (1 sample, ")
    assert 0 < page.box("#details")["y"] < height


@pytest.mark.parametrize("markup", ["", "</metadata><script>alert(1)</script>]]>&amp;"])
def test_names_stay_text(show, output, markup):
    scenes.hostile(f"f{scenes.HOSTILE}{markup}")
    page = show("--full-names")
    name = f"f{SHOWN}{markup}"
    assert [label for _, label, _, _ in shape(page)] == ["all", SHOWN, "main", name]
    assert page.text("#heading").startswith(f"e{SHOWN}: 1 sample")
    assert details(page, frame(page, name)) == f"{name} (1 sample, 5 events, 100.00%)"
    assert search(page, "f<&\"';") == "Matched: 100.00%"
    assert table(page)[0][4] == name
    if output == "out.svg":
        assert name in [text.text for text in ElementTree.parse(output).iter(f"{SVG}text")]


def test_long_names_are_cut_between_characters(show):
    name = "é𝛌" * 1000
    scenes.hostile(name)
    page = show()
    label = shape(page)[-1][1]
    assert label == name[: len(label) - 1] + "…"
    assert details(page, frame(page, label)).endswith("… (1 sample, 5 events, 100.00%)")
    assert page.text("#plot title").startswith(name)


def test_a_long_name_keeps_its_last_part(show, output):
    name = f"table<{'std::pair<a::b, c>, ' * 77}d>::find"
    scenes.hostile(name)
    page = show()
    page.click(frame(page, "table<...>::find"))
    assert page.text("#name") == name and re.search(r"\.c:\d+$", page.text("#place"))
    assert search(page, "pair") == search(page, "table<...>::f") == "Matched: 100.00%"

    label = shape(show("--full-names"))[-1][1]
    assert label == "…" + name[1 - len(label) :]
    assert output == "out.html" or "d&#62;::find</text>" in Path(output).read_text()


@pytest.mark.parametrize(
    ("query", "share", "reading"),
    [
        ("[a8]", "100.00%", "in 1 frame, as text, in any case"),
        ("Value*", "100.00%", "in 1 frame, as text"),
        ("VALUE", "100.00%", "in 1 frame, as text, in any case"),
        ("^ma.n", "100.00%", "in 1 frame, as a pattern, in any case"),
        ("nothing", "0.00%", "in 0 frames, as text, in any case"),
    ],
)
@ONLY_SVG
def test_a_search_has_one_reading_and_says_which(show, query, share, reading):
    scenes.hostile("f<[a8], Value*>")
    page = show()
    assert (search(page, query), page.text("#reading")) == (f"Matched: {share}", reading)


def test_a_pattern_that_would_never_end(show):
    scenes.hostile("a_long_name_with_many_parts_" * 3)
    page = show()
    assert search(page, r"^(\w+_?)+raw$").startswith("Stopped")
    assert search(page, "parts") == "Matched: 100.00%"


@pytest.fixture
def tall(show, make) -> Browser:
    """leaf is thin, and far above the window."""
    thread = start(make(CALLS))
    outer, leaf = after_call(thread, "outer"), thread.program.address("leaf")
    thread.sample(leaf, callers=[outer] * 100, period=1)
    thread.sample(leaf, callers=[outer] * 50, period=2)
    thread.sample(outer, callers=[outer] * 30, period=1000)
    thread.sample(thread.program.address("hidden"), callers=[outer], period=1000)
    thread.recording.write()
    return show()


def test_the_next_match_comes_into_sight(tall):
    search(tall, "LEAF")
    for number in 1, 2, 1:
        tall.press("Enter")
        assert tall.text("#reading").startswith(f"{number} of 2 frames")
        assert in_sight(tall, "#plot .chosen .match")


def test_a_zoomed_frame_stays_and_is_marked(tall):
    before = frame(tall, "hidden")
    tall.click(before)

    assert frame(tall, "hidden")["y"] == pytest.approx(before["y"], abs=1)
    assert tall.text("#plot .focus text") == "hidden"
    assert (
        tall.evaluate("getComputedStyle(document.querySelector('.below rect')).fillOpacity")
        == "0.3"
    )


def test_the_address_holds_the_view(tall, output):
    search(tall, "leaf")
    tall.press("Enter")
    zoomed, fragment = shape(tall), tall.evaluate("location.hash")
    tall.evaluate("history.back()")
    tall.wait_for("!document.querySelector('.focus')")
    assert in_sight(tall, "#plot .root") and tall.text("#matched") == "Matched: 0.15%"
    tall.open(output, fragment)

    assert shape(tall) == zoomed and in_sight(tall, "#plot .chosen rect")
    assert tall.text("#matched") == "Matched: 0.15%"
    tall.open(output, "#zoom=9.x&event=none&function=length&from=up&as=%")
    assert in_sight(tall, "#plot .root")
    tall.evaluate("document.querySelector('#graph').scrollTo(0, 0)")
    tall.press("Escape")
    assert in_sight(tall, "#plot .root")


@pytest.mark.parametrize("width", [600, 2560])
def test_it_fits_the_window(page, width):
    page.resize(width)
    assert width - 50 < frame(page, "all")["width"] < width and in_sight(page, "#plot .root")
    assert all(
        0 < page.box(name)["right"] <= width for name in ("#search", "#next", "#reset", "#legend")
    )


def test_keys_reach_every_frame(page):
    page.press(*["ArrowUp"] * 3, "ArrowLeft")
    assert (page.text("#name"), page.text("#facts")) == (
        "leaf",
        "Self 700 events, 70.00%; total 700 events, 70.00%",
    )
    page.press("ArrowRight", "ArrowUp", "ArrowDown", "Enter")
    assert page.text("#plot .focus text") == "outer"


def test_the_table_ranks_self_cost_as_the_report_does(page):
    page.click(page.box("#apart"))
    assert [row[:5] for row in table(page)] == [
        ["70.00%", "700", "70.00%", "700", "leaf"],
        ["30.00%", "300", "90.00%", "900", "outer"],
        ["0.00%", "0", "100.00%", "1,000", "main"],
    ]
    page.click(page.box("#by-total"))
    page.click(page.box("#apart"))
    assert {
        row[4].split()[0]: int(row[3].replace(",", "")) for row in table(page)
    } == scenes.INCLUSIVE
    assert table(page)[0][4] == "main"


def test_from_the_leaves(page):
    page.select("#from", "leaves")
    assert [row for row in shape(page) if row[0] <= 2] == [
        (0, "all", 0, 100),
        (1, "leaf", 0, 70),
        (1, "outer", 70, 100),
        (2, "inner", 0, 60),
        (2, "main", 60, 70),
        (2, "main", 70, 100),
    ]


@ONLY_PAGE
def test_the_page_has_source_and_each_event(show, make):
    scenes.calls(make(CALLS))
    page = show()
    assert ["70.00%", "70.00%", "14", "        sink = 1; /* store */"] in table(page, "#source")
    page.click(frame(page, "inner"))
    assert ["", "60.00%", "19", "        leaf(); /* call */"] in table(page, "#source")
    page.select("#event", "page-faults")
    assert page.text("#heading") == "page-faults: 3 samples, 13 events"
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0


def test_a_comparison_is_red_and_blue_and_shows_what_vanished(show, leaves):
    scenes.change(leaves, times=1000)
    page = show("diff", "old", "new")
    colours = {
        f["label"]: [int(part) for part in re.findall(r"\d+", f["fill"])]
        for f in page.evaluate(FRAMES)
    }

    assert {name: (red > blue) - (red < blue) for name, (red, _, blue) in colours.items()} == {
        "all": 0,
        "app": 0,
        "main": 0,
        "alpha": -1,
        "beta": -1,
        "delta": 1,
    }
    assert details(page, frame(page, "beta")) == "beta (25.00% → 0.00%, -25.00%)"
    show("diff", "old", "new", "--absolute")
    assert (
        details(page, frame(page, "delta")) == "delta (0 events → 400,000 events, +400,000 events)"
    )


def test_times_are_in_milliseconds(profgen, show, leaves):
    thread = Recording("cpu-clock", lbr=False, counter=(1, 0)).start(leaves)
    thread.visit("alpha", period=2_500_000)
    thread.visit("beta", period=3_000_000_000)
    thread.recording.write()
    page = show()
    assert (
        page.text("#heading") == "cpu-clock: 2 samples, 3.00 s" and table(page)[1][1] == "2.50 ms"
    )
    assert b"\n# Time: 3.00 s\n" in profgen.succeeds().stdout


def test_several_events_need_a_choice(profgen, make):
    scenes.calls(make(CALLS))
    command = (profgen.build.driver, "--format=flamegraph", "-o", profgen.OUTPUT)
    assert "--perf-event" in profgen.command_fails(*command, status=None)


def test_the_picture_in_the_manual_works(browser):
    browser.open(CHECKOUT / "docs/flamegraph.svg")
    assert "100.00%" in details(browser, frame(browser, "all"))

# SPDX-License-Identifier: GPL-2.0-only
"""Everyday tasks with the tables and the source, in the page and beside the flame graph."""

import functools
import http.server
import json
import threading
from pathlib import Path

import pytest

from support import scenes
from support.page import (
    ONLY_PAGE,
    ONLY_SVG,
    frame,
    in_sight,
    search,
    shape,
    table,
)
from support.recording import record
from support.views import CALLS, after_call, start, view

LEDGER = "g++ -O2 -g -fno-omit-frame-pointer ../bench/programs/ledger.cc"


def costs(page, table_id: str = "costs") -> dict[str, list[str]]:
    """The shares, by function."""
    return {row[-2]: row[:-2:2] for row in table(page, f"#{table_id} tbody") if len(row) > 1}


def choose(page, name: str, table_id: str = "costs") -> None:
    cells = f"[...document.querySelectorAll('#{table_id} .name')]"
    cell = f"{cells}.find((cell) => cell.textContent === {json.dumps(name)})"
    page.evaluate(f"{cell}.scrollIntoView({{ block: 'center' }})")
    page.click(page.evaluate(f"{cell}.getBoundingClientRect().toJSON()"))


@ONLY_PAGE
def test_every_function_has_the_costs_of_the_report(profgen, show, make):
    record(make(LEDGER), options="-g -c 20000")
    page = show("--full-names", fragment="")
    rows = json.loads(view(profgen, "--format=json", "--percent-limit=0.5"))["events"][0]
    whole = rows["event_weight"]
    shown = {(row[4], row[0], row[2]) for row in table(page)}
    expected = {
        (row["function"], *(f"{100 * row[cost] / whole:.2f}%" for cost in ("self", "total")))
        for row in rows["rows"]
    }
    assert len(expected) > 5 and expected <= shown


@ONLY_PAGE
@pytest.mark.parametrize(("inlined", "share"), [("", "40.00%"), ("1", "10.00%")])
def test_one_setting_of_inlining_gives_one_self_cost(show, make, inlined, share):
    binary = make(CALLS)
    thread = start(binary)
    thread.sample(after_call(thread, "outer"), period=3)
    thread.sample(thread.program.bias + binary.body("outer")[-1].address, period=1)
    thread.sample(thread.program.address("leaf"), period=6)
    thread.recording.write()
    page = show(fragment="")
    if inlined:
        page.click(page.box("#apart"))
    choose(page, "outer")

    assert costs(page)["outer"] == [share, "40.00%"]
    assert ("inner (inlined)" in costs(page)) == bool(inlined)
    assert page.text("#facts").split("; ")[0].endswith(share)
    selves = (float(row[0][:-1]) for row in table(page, "#source") if row[0].endswith("%"))
    assert f"{sum(selves):.2f}%" == share
    page.hover(frame(page, "outer"))
    assert page.text("#self").endswith(share)
    page.select("#from", "leaves")
    first_row = {label: right - left for row, label, left, right in shape(page) if row == 1}
    assert f"{first_row['outer']:.2f}%" == share


def test_a_function_has_its_callers_and_callees(page):
    page.click(page.box("#apart"))
    choose(page, "leaf")
    assert costs(page, "callers") == {"outer": ["60.00%"], "main": ["10.00%"]}
    choose(page, "outer", "callers")
    assert costs(page, "callers") == {"main": ["90.00%"], "outer": ["20.00%"]}
    assert costs(page, "callees") == {"leaf": ["60.00%"], "outer": ["20.00%"]}
    choose(page, "main", "callers")
    assert costs(page, "callers") == {"No known caller": ["100.00%"]}
    assert page.evaluate("document.querySelectorAll('.notice').length") == 0


def test_it_says_when_stacks_are_cut_short(show, leaves):
    thread = start(leaves)
    thread.visit("alpha")
    thread.sample(thread.program.address("beta"), callers=[after_call(thread, "main")], times=3)
    thread.recording.write()
    said = show().text(".notice")
    assert "25% of the samples" in said and "--call-graph dwarf" in said


def test_the_table_follows_the_zoom(page):
    page.click(page.box("#apart"))
    page.click(frame(page, "outer"))
    assert costs(page) == {
        "leaf": ["60.00%", "60.00%"],
        "outer": ["30.00%", "90.00%"],
        "main": ["0.00%", "90.00%"],
    }
    assert "through outer" in page.text("#costs caption")


@ONLY_PAGE
def test_the_table_follows_the_command_and_the_thread(show, leaves):
    first = start(leaves)
    workers = [first.fork() for _ in range(120)]
    first.visit("alpha", 3)
    for worker in workers:
        worker.rename("cc1")
        worker.visit("beta")
    workers[7].visit("delta", 120)
    first.recording.write()
    page = show()
    assert list(costs(page)) == ["beta", "delta", "alpha"]
    page.select("#command", "cc1")
    assert costs(page) == {"beta": ["50.00%"] * 2, "delta": ["50.00%"] * 2}
    page.select("#thread", f"{workers[7].tid}:cc1")
    assert costs(page) == {"delta": ["99.17%"] * 2, "beta": ["0.83%"] * 2}


@ONLY_PAGE
def test_a_hot_line_leads_to_the_code_that_is_inlined_there(show, make):
    scenes.calls(make(CALLS))
    page = show("--perf-event=cycles", fragment="")
    choose(page, "outer")
    for link in "inlined middle", "inlined inner", "calls leaf":
        assert page.text(".links button") == f"60.00% {link}"
        page.evaluate("document.querySelector('.links button').scrollIntoView({ block: 'center' })")
        page.click(page.box(".links button"))
    assert ["70.00%", "70.00%", "14", "        sink = 1; /* store */"] in table(page, "#source")


def test_a_link_holds_the_whole_view(page, output):
    def seen() -> tuple:
        texts = [page.text(part) for part in ("#chosen", "#panels", "#plot .chosen text")]
        return shape(page), texts

    page.click(page.box("#apart"))
    page.click(page.box("#by-total"))
    page.click(page.box("#by-total"))
    page.click(frame(page, "outer"))
    page.press("ArrowUp")
    before = seen()
    page.open(output, page.evaluate("location.hash"))
    assert seen() == before
    assert (next(iter(costs(page))), page.text("#name")) == ("leaf", "leaf")


def test_the_table_is_one_stop_and_arrows_move_in_it(show, leaves):
    thread = start(leaves)
    thread.mmap("/gone.so", 0x10000, 0x1000)
    for n in range(60):
        thread.sample(0x10000 + n, period=100 - n)
    thread.recording.write()
    page = show()
    stops = "document.querySelectorAll('#costs tbody [tabindex=\"0\"], #costs tbody button')"
    assert page.evaluate(f"{stops}.length") == 1
    page.evaluate(f"{stops}[0].focus()")
    page.press("End", *["ArrowUp"] * 30, "Enter")

    assert page.text("#name") == "gone.so+0x1d"
    assert page.box("#costs :focus")["top"] >= page.box("#costs th")["bottom"] - 1
    page.press("ArrowDown", "Enter")
    assert page.text("#name") == "gone.so+0x1e"


@pytest.mark.parametrize(("width", "height"), [(420, 800), (640, 400), (1280, 400)])
def test_a_small_window_cuts_nothing_off(show, width, height):
    scenes.hostile(f"store::{'Shelf::' * 20}find_method")
    page = show()
    page.resize(width, height)
    page.press("ArrowUp", "ArrowUp", "ArrowUp")
    for part in (
        "#status .faint",
        "#facts",
        "#costs .name",
        "#costs .number",
        "#callers td",
        "#account",
    ):
        page.evaluate(f"document.querySelector('{part}').scrollIntoView()")
        box = page.box(part)
        assert box["width"] > 0 and box["right"] <= width and -1 <= box["top"] < height, part
    name = "document.querySelector('#costs .name')"
    assert page.evaluate(f"{name}.scrollWidth <= {name}.clientWidth")
    assert page.text("#costs .name").endswith("::find_method")


def test_the_next_match_stays_with_the_leaves(page):
    page.select("#from", "leaves")
    search(page, "main")
    page.press("Enter")
    assert page.evaluate("document.querySelector('#from').value") == "leaves"
    assert page.text("#reading").startswith("1 of 4 frames") and in_sight(page, "#plot .chosen")


@pytest.fixture
def insecure_site():
    """The current folder, under a name that the browser does not trust as it does localhost."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://insecure.test:{server.server_port}"
        server.shutdown()


def pasted(page) -> str:
    page.click(page.box("#search"))
    page.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
    return page.evaluate("document.querySelector('#search').value")


@pytest.mark.parametrize("secure", [True, False])
def test_copying_a_name(page, output, insecure_site, secure):
    if not secure:
        page.load(f"{insecure_site}/{output}")
    assert page.evaluate("isSecureContext") == secure
    choose(page, "outer")
    page.click(page.box("#copy"))
    page.wait_for("document.querySelector('#copy').textContent !== 'Copy name'")

    expected = f"outer {page.text('#place')}"
    assert expected.endswith("calls.c:29")
    # Only HTML has a way to copy without a secure context.
    if secure or output == "out.html":
        assert (page.text("#copy"), pasted(page)) == ("Copied", expected)
    else:
        assert page.text("#copy") == "Press Ctrl-C"
        assert page.evaluate("getSelection().toString()") == expected


def test_a_dark_scheme(page):
    def brightness(member: str) -> int:
        colour = page.evaluate(f"getComputedStyle(document.querySelector('#app')).{member}")
        return int(colour[4:].split(",")[0])

    for scheme in "dark", "light":
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.call("Emulation.setEmulatedMedia", features=features)
        assert (brightness("color") - brightness("backgroundColor") > 150) == (scheme == "dark")


@ONLY_SVG
def test_an_object_with_no_size_gets_room(page):
    Path("host.html").write_text('<object data="out.svg"></object>')
    page.open("host.html")
    page.wait_for("document.querySelector('object').clientHeight >= 700")
    assert page.box("object")["width"] == 1200


def test_a_comparison_lists_its_changes_as_the_table_for_programs_does(profgen, show, leaves):
    scenes.change(leaves, times=1000, stray=True)
    page = show("diff", "old", "new")
    rows = json.loads(view(profgen, "diff", "old", "new", "--format=json"))["events"][0]["rows"]
    assert costs(page) == {
        row["function"]: [f"{row[cost]:+.2f}%" for cost in ("self_change", "total_change")]
        for row in rows
    }
    order = [row[-2] if len(row) > 1 else "noise" for row in table(page)]
    real = [row["function"] for row in rows if not row["self_is_noise"]]
    assert sorted(order[: order.index("noise")]) == sorted(real) == ["alpha", "beta", "delta"]
    assert search(page, "beta") == "Matched: 25.00% → 0.00%, -25.00%"
    choose(page, "beta")
    assert costs(page, "callers") == {"main": ["-25.00%"]}

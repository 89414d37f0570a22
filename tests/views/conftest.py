# SPDX-License-Identifier: GPL-2.0-only
"""The page and the flame graph, open in Chromium."""

import pytest

from support import scenes
from support.browser import Browser
from support.views import CALLS


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture(params=["out.svg", "out.html"])
def output(request) -> str:
    return request.param


@pytest.fixture
def show(profgen, browser, output):
    """By default with inlined functions apart, as only the SVG starts."""

    def write_and_open(*options: str, fragment: str = "#inlined=1") -> Browser:
        profgen.succeeds(*options, "-o", output)
        browser.resize(1280)
        browser.open(output, fragment)
        return browser

    return write_and_open


@pytest.fixture
def page(show, make) -> Browser:
    scenes.calls(make(CALLS))
    return show("--perf-event=cycles")

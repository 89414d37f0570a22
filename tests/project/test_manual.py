# SPDX-License-Identifier: GPL-2.0-only
"""What the manual points to is there."""

import re

import pytest

from support.commands import CHECKOUT

README = CHECKOUT / "README.md"
PAGES = sorted(CHECKOUT.glob("docs/*.md"))


@pytest.mark.quick
def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", README.read_text().partition("## Manual")[2], re.M)
    assert sorted(CHECKOUT / name for name in listed) == PAGES


@pytest.mark.quick
def test_links_lead_to_a_page_and_a_heading():
    for page in [README, *PAGES]:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (name or page.name)).read_text(errors="replace")
            headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, page.name


@pytest.mark.quick
def test_the_paths_that_it_names_exist():
    pattern = r"(?<![\w/])(?:plugin|include|tests|scripts|packaging)/[\w./-]*[\w/]"
    paths = {path for page in [README, *PAGES] for path in re.findall(pattern, page.read_text())}
    named = {path for path in paths if not re.search("[A-Z]", path)}
    assert "tests/project/test_layers.py" in named
    assert [path for path in named if not (CHECKOUT / path).exists()] == []


@pytest.mark.quick
def test_the_functions_that_the_architecture_names_exist():
    architecture = (CHECKOUT / "docs/development.md").read_text().partition("\n## Assumptions")[0]
    named = set(re.findall(r"`(\w+_\w+)\(\)`", architecture))
    sources = "".join(path.read_text() for path in CHECKOUT.glob("plugin/**/*.c"))
    assert "skid_correct" in named
    assert named <= set(re.findall(r"(\w+)\(", sources))

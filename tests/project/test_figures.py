# SPDX-License-Identifier: GPL-2.0-only
"""Each ratio in the manual follows from the figures beside it."""

import re
from decimal import Decimal

import pytest

from support.commands import CHECKOUT

README = CHECKOUT / "README.md"
PERFORMANCE = CHECKOUT / "docs/performance.md"
PAGES = sorted(CHECKOUT.glob("docs/*.md"))
NUMBER = r"\d[\d,]*(?:\.\d+)?"


def rows(text):
    """The rows of all tables, each a dictionary by heading."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
        headings, _, *body = (
            [cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines()
        )
        yield from (dict(zip(headings, cells, strict=False)) for cells in body)


def amount(row, side):
    """The sum of the first figures of columns such as `(A + B)`, and their unit."""
    terms = [term for name in side.strip("()").split(" + ") for term in row[name].split(" + ")]
    figures = [re.match(rf"({NUMBER}) (\w+)", term).groups() for term in terms]
    (unit,) = {unit for _, unit in figures}
    return sum(Decimal(number.replace(",", "")) for number, _ in figures), unit


def ratios(text):
    """Each printed ratio, and whether it is right to its last digit."""
    for row in rows(text):
        for heading, cell in row.items():
            if "÷" in heading and cell:
                (above, unit), (below, other) = (amount(row, side) for side in heading.split(" ÷ "))
                printed = Decimal(cell.replace(",", ""))
                half_a_digit = Decimal("0.5").scaleb(printed.as_tuple().exponent)
                yield cell, unit == other and abs(above / below - printed) <= half_a_digit


def loose_ratios(text):
    """Those that stand in a sentence, or in a column that does not say what it divides."""
    comparison = r"(?:as\s+(?:fast|slow|long)|faster|slower|the\s+floor|perf's)"
    return re.findall(rf"{NUMBER}(?:\s+times|x)\s+{comparison}|\| Ratio \|", text)


@pytest.mark.parametrize("page", [PERFORMANCE, README], ids=lambda page: page.name)
def test_ratios_follow_from_their_rows(page):
    found = list(ratios(page.read_text()))
    assert found
    assert [cell for cell, right in found if not right] == []


@pytest.mark.quick
def test_no_ratio_stands_without_its_times():
    assert [ratio for page in [README, *PAGES] for ratio in loose_ratios(page.read_text())] == []


def figures(row):
    cells = (cell for heading, cell in row.items() if "÷" not in heading and cell[:1].isdigit())
    return set(re.findall(NUMBER, " ".join(cells)))


@pytest.mark.quick
def test_the_readme_repeats_rows_of_the_manual():
    section = README.read_text().partition("## Speed and accuracy")[2].partition("\n## ")[0]
    repeated = [figures(row) for row in rows(section)]
    measured = [figures(row) for row in rows(PERFORMANCE.read_text())]
    assert repeated
    assert [row for row in repeated if not any(row and row <= other for other in measured)] == []


@pytest.mark.parametrize(
    ("cells", "right"),
    [
        ("0.55 s, 10 MB | 0.22 s | 2.5", True),
        ("0.55 s, 10 MB | 0.22 s | 2.15", False),
        ("0.55 s | 0.22 s | 2.6", False),
        ("1,000 s + 100 s | 1 s | 1,100", True),
        ("4 MB | 2 kB | 2.0", False),
    ],
)
def test_a_wrong_ratio_is_noticed(cells, right):
    ((_, verdict),) = ratios(f"| A | B | A ÷ B |\n| --- | --- | --- |\n| {cells} |\n")
    assert verdict == right


def test_a_loose_ratio_is_noticed():
    assert len(loose_ratios("It is 47 times\nas fast, or 2.2 times the floor.\n| Ratio |")) == 3

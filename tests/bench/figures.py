# SPDX-License-Identifier: GPL-2.0-only
"""The tables of docs/performance.md. A ratio is worked out from the figures as they are printed."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

MB = 1 << 20


def rounded(value: float, digits: int) -> str:
    """To that many significant digits, but a whole number loses none."""
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(digits - 1 - exponent, 0)}f}"


def megabytes(size: float) -> str:
    return f"{size / MB:,.0f} MB"


@dataclass(frozen=True)
class Figure:
    """What one command or action cost in each round."""

    times: Sequence[float]
    memory: int | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def spread(self) -> float:
        """How far the furthest round is from the median, as a share of it."""
        return max(abs(time / self.seconds - 1) for time in self.times)

    def __str__(self) -> str:
        time = f"{rounded(self.seconds, 3)} s"
        return time if self.memory is None else f"{time}, {megabytes(self.memory)}"


def ratio(heading: str, row: dict[str, str]) -> str:
    """Of a heading such as `(A + B) ÷ C`, from the first number in each of those columns."""
    sides = [[row[name] for name in side.strip("()").split(" + ")] for side in heading.split(" ÷ ")]
    if not all(cell for side in sides for cell in side):
        return ""
    above, below = (sum(float(cell.split()[0].replace(",", "")) for cell in side) for side in sides)
    return rounded(above / below, 2) if below else ""


def line(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


@dataclass
class Table:
    """The columns with a ÷ in their heading come last, and fill themselves."""

    columns: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)

    def add(self, *cells: str | Figure) -> None:
        self.figures += [cell for cell in cells if isinstance(cell, Figure)]
        given = [name for name in self.columns if "÷" not in name]
        row = dict(zip(given, map(str, cells), strict=True))
        self.rows.append([*row.values(), *(ratio(n, row) for n in self.columns[len(given) :])])

    def __str__(self) -> str:
        lines = [line(row) for row in [self.columns, ["---"] * len(self.columns), *self.rows]]
        if self.figures:
            rounds = len(self.figures[0].times)
            spreads = [figure.spread for figure in self.figures]
            lines += [
                "",
                f"Medians of {rounds} rounds. Rounds typically differ by up to"
                f" {statistics.median(spreads):.0%}, and at worst by {max(spreads):.0%}."
                if rounds > 1
                else "One round.",
            ]
        return "\n".join(lines)

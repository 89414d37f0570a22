# SPDX-License-Identifier: GPL-2.0-only
"""CPython's evaluation: a spreadsheet that parses its formulas, works them out and prints them."""

import re
from collections import deque
from collections.abc import Callable, Iterator

COLUMNS, ROWS = "ABCDEFGH", 400
TOKEN = re.compile(r"\s*([A-H]\d+|\d+|\w+|.)")
FUNCTIONS: dict[str, Callable[[list[int]], int]] = {"sum": sum, "min": min, "max": max}

Formula = Callable[[], int]


class Sheet:
    def __init__(self) -> None:
        self.formulas: dict[str, Formula] = {}
        self.values: dict[str, int] = {}

    def __getitem__(self, cell: str) -> int:
        try:
            return self.values[cell]
        except KeyError:
            return self.values.setdefault(cell, self.formulas[cell]() % 9973)

    def enter(self, cell: str, text: str) -> None:
        self.formulas[cell] = self.expression(deque(TOKEN.findall(text + ";")))

    def expression(self, tokens: deque[str]) -> Formula:
        left = self.operand(tokens)
        if tokens[0] not in ("+", "*"):
            return left
        sign, right = tokens.popleft(), self.expression(tokens)
        return (lambda: left() + right()) if sign == "+" else (lambda: left() * right())

    def operand(self, tokens: deque[str]) -> Formula:
        token = tokens.popleft()
        if token.isdigit():
            return lambda: int(token)
        if token not in FUNCTIONS:
            return lambda: self[token]
        arguments = list(self.arguments(tokens))
        return lambda: FUNCTIONS[token]([argument() for argument in arguments])

    def arguments(self, tokens: deque[str]) -> Iterator[Formula]:
        while tokens.popleft() != ")":
            yield self.expression(tokens)


def formula(row: int, seed: int) -> str:
    if not row:
        return str(seed)
    a, b, c = (f"{COLUMNS[seed // n % 8]}{seed // n % row}" for n in (3, 11, 29))
    shapes = [f"{a} + {b} * 3", f"sum({a}, {b}, {c})", f"max({a}, min({b}, 50) + {c})", a]
    return shapes[seed % 4]


sheet = Sheet()
for row in range(ROWS):
    for index, column in enumerate(COLUMNS):
        sheet.enter(f"{column}{row}", formula(row, (row * 8 + index) ** 3 % 100003))
lines = []
for change in range(3):
    sheet.values = {"A0": change}
    table = [[sheet[f"{column}{row}"] for column in COLUMNS] for row in range(ROWS)]
    table.sort(key=lambda values: (values[1] % 10, -sum(values)))
    lines += [" | ".join(format(value, ",") for value in values) for values in table]
print(len({line.split()[0] for line in lines}), sum(map(len, lines)))

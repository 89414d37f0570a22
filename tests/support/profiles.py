# SPDX-License-Identifier: GPL-2.0-only
"""Reads LLVM's text profiles."""

import re
from dataclasses import dataclass, field

Location = tuple[int, int]  # line offset, discriminator


@dataclass
class Instance:
    """A function, or one inlined copy of it."""

    total: int
    head: int = 0
    lines: dict[Location, int] = field(default_factory=dict)
    calls: dict[Location, dict[str, int]] = field(default_factory=dict)
    inlined: dict[tuple[Location, str], "Instance"] = field(default_factory=dict)

    @property
    def body_sum(self) -> int:
        return sum(self.lines.values()) + sum(i.body_sum for i in self.inlined.values())

    def line_sum(self, offset: int) -> int:
        return sum(count for (line, _), count in self.lines.items() if line == offset)


def parse(text: str) -> dict[str, Instance]:
    functions: dict[str, Instance] = {}
    nest: list[Instance] = []
    for line in text.split("\n")[:-1]:
        if not line.startswith(" "):
            name, total, head = line.rsplit(":", 2)
            assert name not in functions
            functions[name] = Instance(int(total), int(head))
            nest = [functions[name]]
            continue
        indent, offset, base, rest = re.fullmatch(r"( +)(\d+)(?:\.(\d+))?: (.+)", line).groups()
        del nest[len(indent) :]
        owner, location = nest[-1], (int(offset), int(base or 0))
        if rest[0].isdigit():
            count, _, targets = rest.partition(" ")
            owner.lines[location] = int(count)
            if targets:
                pairs = re.findall(r"(.+?):(\d+)(?: |$)", targets)
                owner.calls[location] = {name: int(calls) for name, calls in pairs}
        else:
            name, total = rest.rsplit(":", 1)
            nest.append(owner.inlined.setdefault((location, name), Instance(int(total))))
    return functions


def heads(text: str) -> dict[str, int]:
    """How often each function was entered."""
    return {name: function.head for name, function in parse(text).items()}


def hits(text: str) -> dict[str, int]:
    """The samples in each function of a leading-IP profile."""
    return {name: function.body_sum for name, function in parse(text).items()}

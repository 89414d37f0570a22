# SPDX-License-Identifier: GPL-2.0-only
"""CPython's training: objects, sorting, and the library's handling of text and data."""

import configparser
import difflib
import heapq
import io
import json
import pprint
import re
import textwrap
import tokenize
from collections import Counter, defaultdict
from collections.abc import Iterator

SYLLABLES = ["an", "bel", "cor", "du", "es", "fin", "ga", "hol", "is", "jo", "ka", "lum"]


def numbers(state: int) -> Iterator[int]:
    while True:
        state = state * 48271 % 2147483647
        yield state


DRAWS = numbers(7)


def word() -> str:
    return "".join(SYLLABLES[next(DRAWS) % 12] for _ in range(1 + next(DRAWS) % 3))


class Task:
    def __init__(self, number: int) -> None:
        self.name = f"{word()}-{number}"
        self.owner = word().title()
        self.hours = next(DRAWS) % 400 / 8
        self.tags = {word() for _ in range(3)}

    def __lt__(self, other: "Task") -> bool:
        return (self.hours, self.name) < (other.hours, other.name)

    @property
    def fields(self) -> dict[str, object]:
        return {"name": self.name, "hours": self.hours, "tags": sorted(self.tags)}


def schedule(tasks: list[Task]) -> int:
    queue = list(tasks)
    heapq.heapify(queue)
    hours: dict[str, float] = defaultdict(float)
    while queue:
        task = heapq.heappop(queue)
        hours[task.owner] += task.hours * 1.5 if len(task.tags) > 2 else task.hours
    return int(max(hours.values()))


def export(tasks: list[Task]) -> int:
    copy = json.loads(json.dumps([task.fields for task in tasks], indent=1))
    source = pprint.pformat(copy[:60], width=50)
    tokens = Counter(token.type for token in tokenize.generate_tokens(io.StringIO(source).readline))
    return len(source) + max(tokens.values())


def settings(tasks: list[Task]) -> int:
    parser = configparser.ConfigParser()
    parser.read_string("".join(f"[{t.name}]\nowner = {t.owner}\nby = %(owner)s\n" for t in tasks))
    return sum(len(parser[task.name]["by"]) + parser[task.name].getint("age", 1) for task in tasks)


def revise() -> int:
    text = " ".join(word() for _ in range(1200))
    edited = re.sub(r"\b(cor|du)(\w+)", lambda match: match[2].upper(), text)
    matcher = difflib.SequenceMatcher(None, text.split(), edited.split())
    return len(matcher.get_opcodes()) + len(textwrap.wrap(edited, 60))


total = 0
for _ in range(25):
    batch = [Task(number) for number in range(250)]
    total += schedule(batch) + export(batch) + settings(batch) + revise()
print(total)

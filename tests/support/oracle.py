# SPDX-License-Identifier: GPL-2.0-only
"""Debian's programs for tests/tools/oracle.c, and the judgement of what it prints."""

from pathlib import Path

from support.commands import CHECKOUT

PROGRAMS = {
    "c": "mawk -f words.awk source.c",
    "c++": "astyle --dry-run --style=gnu ./source.c",
    "rust": "rg --threads=1 --json -e '(?i)\\w+_\\w+\\(' -e '\\p{Greek}|[0-9]{3,}' source.c",
    "go": "shfmt --simplify script.sh",
}


def write_inputs(folder: Path) -> None:
    sources = sorted(CHECKOUT.glob("plugin/symbols/*.c"))
    (folder / "source.c").write_text("".join(path.read_text() for path in sources) * 4)
    (folder / "script.sh").write_text((CHECKOUT / "scripts/install").read_text() * 40)
    (folder / "words.awk").write_text(
        '{ for (i = 1; i <= NF; i++) seen[toupper($i)] += log(NR); gsub(/[a-z]+_/, "&&") }\n'
        'END { for (word in seen) printf "%s %g\\n", word, seen[word] }\n'
    )


def assert_equal(printed: str, bursts: int) -> None:
    counts = {name: int(count) for name, count in map(str.split, printed.splitlines())}
    assert counts["different"] == 0 and counts["equal"] == bursts, counts
    assert counts["failed"] <= bursts / 100 and counts["branches"] > 10 * bursts, counts

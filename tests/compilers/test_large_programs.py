# SPDX-License-Identifier: GPL-2.0-only
"""Programs with so many branches that their code is read while samples still arrive."""

from pathlib import Path

from support import peers
from support.binary import Binary
from support.commands import run
from support.programs import CLANG
from support.walks import wander


def test_reading_during_the_samples_changes_no_count(profgen):
    step = "static inline __attribute__((always_inline)) void step(void) { if (sink) sink++; }\n"
    body = "if (sink & 1)\nstep();\n" * 10
    functions = "".join(f"void f{n}(void) {{\n{body}}}\n" for n in range(200))
    calls = "".join(f"f{n}();\n" for n in range(200))
    main = f"int main(void) {{\nwhile (sink) {{\n{calls}}}\nreturn 0; }}\n"
    Path("app.c").write_text(f"volatile int sink;\n{step}{functions}{main}")
    run(*CLANG.split(), "app.c", "-o", "app")
    binary = Binary(Path("app").absolute())
    wander(binary, samples=5000).write()
    expected = peers.expected(binary)
    for threads in (1, 2, 4):
        assert profgen.text(binary, f"--num-threads={threads}") == expected

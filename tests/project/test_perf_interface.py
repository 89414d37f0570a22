# SPDX-License-Identifier: GPL-2.0-only
"""Our declaration of perf's plugin interface, against the header that perf installs."""

import re
from pathlib import Path

import pytest

from support.commands import CHECKOUT, run

OURS = CHECKOUT / "plugin/perf/perf_interface.h"


def members() -> list[tuple[str, str]]:
    """Each struct with each member that we use."""
    structs = re.findall(r"^struct (\w+) \{(.*?)^\}", OURS.read_text(), re.MULTILINE | re.DOTALL)
    return [
        (struct, name)
        for struct, body in structs
        for name in re.findall(r"(\w+)(?:[,;]|\)\()", re.sub(r"\)\(.*", ")(", body))
        if not name.startswith("unused")
    ]


def layout(header: str) -> list[str]:
    lines = "".join(f"SHOW(struct {struct}, {name});" for struct, name in members())
    Path("layout.c").write_text(
        f"#include <stddef.h>\n#include <stdio.h>\n#include {header}\n"
        '#define SHOW(s, m) printf(#s " " #m " %zu %zu\\n", offsetof(s, m), sizeof(((s *)0)->m))\n'
        f'int main(void) {{ {lines} printf("%zu", sizeof(struct perf_dlfilter_fns)); }}'
    )
    run("gcc", "layout.c", "-o", "layout")
    return run("./layout").stdout.splitlines()


@pytest.mark.quick
def test_each_member_lies_where_perf_has_it():
    assert len(members()) == 29
    assert layout(f'"{OURS}"') == layout("<perf/perf_dlfilter.h>")


def test_the_plugin_compiles_with_perfs_types_and_needs_no_header_of_perf():
    flags = ("-D_GNU_SOURCE", f"-I{CHECKOUT}/include", CHECKOUT / "plugin/perf/dlfilter.c")
    theirs = ("-DPROFGEN_PERF_INTERFACE_H", "-include", "perf/perf_dlfilter.h")
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", *theirs, *flags)
    assert "perf_dlfilter.h" not in run("gcc", "-M", *flags).stdout

# SPDX-License-Identifier: GPL-2.0-only
"""Branch stacks that hold no ranges, and samples with call chains too."""

import pytest

import perfdata
from support.profiles import heads, hits
from support.recording import Recording
from support.walks import wander


def visit_with(leaves, branch_type):
    recording = Recording(branch_type=branch_type)
    recording.start(leaves).visit("alpha", 3)
    recording.write()


@pytest.mark.parametrize(
    ("kinds", "cause"),
    [
        (perfdata.BRANCH_CALL_STACK, "call-stack"),
        (perfdata.BRANCH_ANY_CALL, "filter"),
        (perfdata.BRANCH_ANY_CALL | perfdata.BRANCH_ANY_RETURN, "filter"),
        (perfdata.BRANCH_IND_CALL, "filter"),
        (perfdata.BRANCH_COND, "filter"),
    ],
)
def test_no_ranges_are_made_up_from_some_of_the_branches(profgen, leaves, kinds, cause):
    visit_with(leaves, perfdata.BRANCH_USER | kinds)
    assert cause in profgen.fails(leaves)
    assert hits(profgen.text(leaves, "--leading-ip-only")) == {"alpha": 3}


@pytest.mark.parametrize(
    "branch_type",
    [
        perfdata.BRANCH_ANY,
        perfdata.BRANCH_ANY | perfdata.BRANCH_USER | perfdata.BRANCH_KERNEL,
        perfdata.BRANCH_ANY | perfdata.BRANCH_ANY_CALL,
        perfdata.BRANCH_ANY | perfdata.BRANCH_HW_INDEX | perfdata.BRANCH_TYPE_SAVE,
        pytest.param(0, id="made-from-a-trace"),
    ],
)
def test_stacks_of_all_branches_give_ranges(profgen, leaves, branch_type):
    visit_with(leaves, branch_type)
    text = profgen.text(leaves)
    assert heads(text) == {"alpha": 3}
    assert hits(text) == {"alpha": 6}


@pytest.mark.quick
def test_leading_ips_ignore_call_chains(profgen, mix):
    wander(mix, Recording(chain=True)).write()
    wander(mix).write("plain.data")
    plain = profgen.text(mix, "--leading-ip-only", "-i", "plain.data")
    assert profgen.text(mix, "--leading-ip-only") == plain

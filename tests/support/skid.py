# SPDX-License-Identifier: GPL-2.0-only
"""Reads where samples lie once their skid is corrected."""

import re
from collections import Counter

RAW = ("--leading-ip-only", "--skip-symbolization", "--use-offset=0")


def addresses(profgen, binary, *options) -> Counter:
    rows = re.findall(r"^(\w+)-\1:(\d+)$", profgen.text(binary, *RAW, *options), re.MULTILINE)
    return Counter({int(address, 16): int(count) for address, count in rows})

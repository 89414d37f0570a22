# SPDX-License-Identifier: GPL-2.0-only
"""Each module is a suite: a docstring whose first line is its title, and `run(bench)`."""

# SPDX-License-Identifier: GPL-2.0-only
"""The harness of the end-to-end tests."""

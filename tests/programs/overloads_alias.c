// SPDX-License-Identifier: GPL-2.0-only
/* A function with several names, as those of a C library have. */

/* Local symbols come first in the file, and this one last in the alphabet. */
static int zeal(int value)
{
	return value + 1;
}

int nudge(int value) __attribute__((alias("zeal")));

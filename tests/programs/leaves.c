// SPDX-License-Identifier: GPL-2.0-only
/*
 * Three functions without branches, each on a page of its own, so that a test
 * can state exactly what ran. Define their names to get another library with
 * the same layout.
 */
#define LEAF __attribute__((noinline, aligned(4096)))

volatile int sink;

LEAF void alpha(void)
{
	sink = 1;
}

LEAF void beta(void)
{
	sink = 2;
}

LEAF void delta(void)
{
	sink = 3;
}

int main(void)
{
	alpha();
	beta();
	delta();
	return 0;
}

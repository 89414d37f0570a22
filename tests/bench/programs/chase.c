// SPDX-License-Identifier: GPL-2.0-only
/* Follows a random cycle through far more memory than the caches hold. */
#include <stdio.h>
#include <stdlib.h>

#define SLOTS (1u << 24)
#define STEPS 10000000

static unsigned int next[SLOTS];

static __attribute__((noinline)) unsigned long chase(void)
{
	unsigned long sum = 0;
	unsigned int at = 0;

	for (int step = 0; step < STEPS; step++) {
		at = next[at]; /* load */
		sum = sum * 31 + at;
	}
	return sum;
}

int main(void)
{
	/* Swapping each slot with an earlier one leaves a single cycle. */
	for (unsigned int slot = 1; slot < SLOTS; slot++) {
		unsigned int other = (unsigned int)random() % slot;

		next[slot] = next[other];
		next[other] = slot;
	}
	printf("%lu\n", chase());
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Branches of several biases, in a loop that calls a function: some miss taken, some not. */
#include <stdio.h>

#ifndef ROUNDS
#define ROUNDS 400000
#endif

static unsigned long state = 88172645463325252;
volatile unsigned long low, odd, rare;

__attribute__((noinline)) static unsigned long roll(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state >> 20;
}

int main(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		if (roll() % 8 < 2)
			low++;
		if (roll() & 1)
			odd++;
		for (unsigned long n = roll() % 3; n; n--)
			if (roll() % 16 == 0)
				rare++;
	}
	printf("%lu %lu %lu\n", low, odd, rare);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* A binary search for random keys: its comparison goes either way, and no predictor can tell. */
#include <stdio.h>
#include <stdlib.h>

#ifndef HINT
#define HINT(test) (test)
#endif
#define SIZE 4096

static unsigned int table[SIZE];

static unsigned int find(unsigned int key)
{
	const unsigned int *base = table;

	for (unsigned int left = SIZE; left > 1; left -= left / 2)
		base = HINT(base[left / 2] <= key) ? base + left / 2 : base; /* comparison */
	return base - table;
}

int main(int argc, char **argv)
{
	unsigned int state = 1, sum = 0;

	for (unsigned int i = 0; i < SIZE; i++)
		table[i] = i * (65536 / SIZE);
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 40000; i > 0; i--) {
		state = state * 1664525 + 1013904223;
		sum += find(state >> 16); /* call */
	}
	printf("%u\n", sum);
	return 0;
}

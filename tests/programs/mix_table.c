// SPDX-License-Identifier: GPL-2.0-only
#include "mix.h"

static __attribute__((noinline)) unsigned int step(unsigned int value)
{
	return value * 1664525 + 1013904223;
}

void table_fill(struct table *table, unsigned int seed)
{
	table->count = 40 + seed % 24;
	for (unsigned int i = 0; i < table->count; i++) {
		seed = step(seed);
		table->values[i] = scramble(seed);
	}
}

void table_sort(struct table *table, int (*before)(unsigned int, unsigned int))
{
	for (unsigned int i = 1; i < table->count; i++) {
		unsigned int value = table->values[i], at = i;

		for (; at && before(value, table->values[at - 1]); at--)
			table->values[at] = table->values[at - 1];
		table->values[at] = value;
	}
}

unsigned int table_sum(const struct table *table)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < table->count; i++)
		sum += rotate(table->values[i], 7);
	return sum;
}

#ifdef WITH_UNUSED
/* Once discarded, its debug info starts at address 0 and is long enough to cover live code. */
unsigned int unused(unsigned int value)
{
	value = scramble(value);
	__asm__ volatile(".fill 4200, 1, 0x90" : "+r"(value));
	value = scramble(value);
	__asm__ volatile(".fill 400, 1, 0x90" : "+r"(value));
	value = scramble(value);
	__asm__ volatile(".fill 1500, 1, 0x90" : "+r"(value));
	return scramble(value);
}
#endif

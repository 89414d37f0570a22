// SPDX-License-Identifier: GPL-2.0-only
/*
 * With mix_table.c, the shapes of C that a profile has to describe: nested
 * inlining, a jump table, indirect, recursive and tail calls, calls through the
 * PLT, cold paths, clones, and static functions that share a name.
 */
#include <stdio.h>
#include <stdlib.h>

#include "mix.h"

static __attribute__((noinline)) unsigned int step(unsigned int value, unsigned int scale)
{
	return scramble(value) * scale + 1;
}

static __attribute__((cold, noinline)) void complain(unsigned int value)
{
	fprintf(stderr, "unexpected %u\n", value);
}

static int ascending(unsigned int left, unsigned int right)
{
	return left < right;
}

static int by_low_byte(unsigned int left, unsigned int right)
{
	return (left & 255) < (right & 255);
}

__attribute__((noinline)) unsigned int interpret(unsigned int code, unsigned int value)
{
	switch (code % 7) {
	case 0:
		return step(value, 3);
	case 1:
		return scramble(value) + scramble(code);
	case 2:
		return value / (code | 1);
	case 3:
		return step(step(code, 3), 3) - value;
	case 4:
		return rotate(value, 9);
	case 5:
		if (value == 12345) {
			complain(value);
			abort();
		}
		return value * value;
	default:
		return ~value;
	}
}

unsigned int descend(unsigned int depth)
{
	return depth < 2 ? depth : descend(depth - 1) ^ scramble(descend(depth - 2));
}

int main(void)
{
	unsigned int total = 0;
	struct table table;

	for (int round = 0; round < 20; round++) {
		table_fill(&table, total + round);
		table_sort(&table, round & 1 ? ascending : by_low_byte);
		for (unsigned int i = 0; i < table.count; i++)
			total = interpret(table.values[i], total);
		total += table_sum(&table) + descend(6);
	}
	printf("%u\n", total);
	return 0;
}

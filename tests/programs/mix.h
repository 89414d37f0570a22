/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MIX_H
#define MIX_H

struct table {
	unsigned int count;
	unsigned int values[64];
};

static inline unsigned int rotate(unsigned int value, unsigned int bits)
{
	return value << bits | value >> (32 - bits);
}

static inline unsigned int scramble(unsigned int value)
{
	if (value & 4)
		value = rotate(value, 5) * 31;
	return rotate(value, 11) ^ (value & 1 ? rotate(value, 3) : 0x9e37);
}

void table_fill(struct table *table, unsigned int seed);
void table_sort(struct table *table, int (*before)(unsigned int, unsigned int));
unsigned int table_sum(const struct table *table);

#endif

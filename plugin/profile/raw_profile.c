// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/raw_profile.h>

void raw_profile_deinit(struct raw_profile *raw)
{
	table_deinit(&raw->ranges);
	table_deinit(&raw->branches);
}

bool raw_table_add(raw_table *table, u64 from, u64 to, u64 count)
{
	struct raw_key key = { from, to };
	struct raw_count *row = table_get(table, &key);

	if (row)
		accumulate(&row->count, count);
	return row;
}

int raw_key_order(const void *left, const void *right)
{
	const struct raw_key *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

void raw_profile_seal(struct raw_profile *raw)
{
	vector_sort(&raw->ranges, raw_key_order);
	vector_sort(&raw->branches, raw_key_order);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/address/raw_profile.h>
#include <profgen/base/sort.h>

/* From here on a number is rounded alone, so that equal weights give equal counts. */
#define SMALL_COUNT 4

void raw_profile_deinit(struct raw_profile *raw)
{
	table_deinit(&raw->ranges);
	table_deinit(&raw->branches);
}

void raw_table_add(raw_table *table, u64 from, u64 to, u64 count)
{
	struct raw_key key = { from, to };
	struct raw_count *row = table_get(table, &key);

	accumulate(&row->count, count);
}

int raw_key_order(const void *left, const void *right)
{
	const struct raw_key *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

static void seal(raw_table *table)
{
	size_t kept = 0, sorted = 1;

	while (sorted < table->count &&
	       raw_key_order(&table->items[sorted - 1], &table->items[sorted]) <= 0)
		sorted++;
	if (sorted < table->count)
		vector_sort_by(table, key.from, raw_key_order);
	table_for_each(row, table) {
		if (kept && !raw_key_order(row, &table->items[kept - 1]))
			accumulate(&table->items[kept - 1].count, row->count);
		else
			table->items[kept++] = *row;
	}
	table->count = kept;
}

void raw_profile_seal(struct raw_profile *raw)
{
	seal(&raw->ranges);
	seal(&raw->branches);
}

u64 rescale(struct rescaler *rescaler, u64 weight)
{
	if (rescaler->sample_weight <= 0 || !weight)
		return weight;

	double samples = (double)weight / rescaler->sample_weight;

	if (samples >= SMALL_COUNT)
		return samples < 0x1p64 ? (u64)round(samples) : UINT64_MAX;

	double due = samples + rescaler->carry, count = floor(due + 0.5);

	rescaler->carry = due - count;
	return count > 0 ? (u64)count : 0;
}

void raw_table_rescale(raw_table *table, struct rescaler *rescaler)
{
	if (rescaler->sample_weight > 0)
		vector_filter(table, row, (row->count = rescale(rescaler, row->count)));
}

void raw_profile_rescale(struct raw_profile *raw, const struct object_counts *rows)
{
	raw_table_rescale(&raw->ranges, &(struct rescaler){ rows->sample_weight, 0 });
	raw_table_rescale(&raw->branches, &(struct rescaler){ rows->sample_weight, 0 });
}

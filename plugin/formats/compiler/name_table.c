// SPDX-License-Identifier: GPL-2.0-only
#include "name_table.h"

static void add_name(struct name_table *table, const char *name)
{
	struct name_number wanted = { .key.name = name };

	if (table_find(&table->numbers, &wanted.key))
		return;
	table_get(&table->numbers, &wanted.key);
	vector_push(&table->sorted, name);
}

static void add_names(struct name_table *table, const struct instance *instance)
{
	vector_for_each(line, &instance->lines)
		vector_for_each(target, &line->targets)
			add_name(table, target->name);
	vector_for_each(inlined, &instance->inlined)
		add_names(table, *inlined);
	vector_for_each(frame, &instance->context)
		add_name(table, frame->name);
	add_name(table, instance->name);
}

static struct name_number *row_of(const struct name_table *table, const char *name)
{
	struct name_number wanted = { .key.name = name };

	return table_find(&table->numbers, &wanted.key);
}

void name_table_init(struct name_table *table, const struct source_profile *profile)
{
	*table = (struct name_table){};
	vector_for_each(function, &profile->functions)
		add_names(table, *function);
	vector_sort(&table->sorted, string_order);
	for (size_t i = 0; i < table->sorted.count; i++)
		row_of(table, table->sorted.items[i])->number = i;
}

void name_table_deinit(struct name_table *table)
{
	vector_deinit(&table->sorted);
	table_deinit(&table->numbers);
}

size_t name_table_number(const struct name_table *table, const char *name)
{
	return row_of(table, name)->number;
}

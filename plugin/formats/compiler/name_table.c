// SPDX-License-Identifier: GPL-2.0-only
#include "name_table.h"

static void add_names(name_table *table, const struct instance *instance)
{
	vector_for_each(line, &instance->lines)
		vector_for_each(target, &line->targets)
			table_get(table, &target->name);
	vector_for_each(inlined, &instance->inlined)
		add_names(table, *inlined);
	vector_for_each(frame, &instance->context)
		table_get(table, &frame->name);
	table_get(table, &instance->name);
}

void name_table_fill(name_table *table, const struct source_profile *profile)
{
	vector_for_each(function, &profile->functions)
		add_names(table, *function);
	table_sort(table, string_order);
}

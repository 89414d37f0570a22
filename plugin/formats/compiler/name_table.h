/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that a source profile uses, sorted, for formats that refer to them by number. */
#ifndef PROFGEN_NAME_TABLE_H
#define PROFGEN_NAME_TABLE_H

#include <profgen/source/source_profile.h>

struct numbered_name {
	const char *key; /* pooled */
};

/* A name's number is its index. */
typedef TABLE(struct numbered_name) name_table;

/* Fills an empty @table. */
void name_table_fill(name_table *table, const struct source_profile *profile);

static inline size_t name_table_number(const name_table *table, const char *name)
{
	return table_find(table, &name) - table->items;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that a source profile uses, sorted, for formats that refer to them by number. */
#ifndef PROFGEN_NAME_TABLE_H
#define PROFGEN_NAME_TABLE_H

#include <profgen/source/source_profile.h>

struct name_number {
	struct {
		const char *name;
	} key;
	size_t number;
};

struct name_table {
	string_vector sorted;
	TABLE(struct name_number) numbers;
};

void name_table_init(struct name_table *table, const struct source_profile *profile);
void name_table_deinit(struct name_table *table);

/* The index in `sorted` of a name of the profile. */
size_t name_table_number(const struct name_table *table, const char *name);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts long arrays in linear time, where the order begins with an unsigned integer member. */
#ifndef PROFGEN_SORT_H
#define PROFGEN_SORT_H

#include <profgen/base/vector.h>

struct sort_order {
	size_t item_size, key_offset, key_size; /* the key is a u32 or a u64 */
	int (*compare)(const void *left, const void *right);
};

void sort_by_key(void *items, size_t count, const struct sort_order *order);

/* Gives what qsort() would, for an @order that compares @member first, in ascending order. */
#define array_sort_by(items, count, member, order)                                              \
	sort_by_key(items, count,                                                               \
		    &(struct sort_order){ sizeof(*(items)), offsetof(typeof(*(items)), member), \
					  sizeof((items)->member), order })

#define vector_sort_by(v, member, order) array_sort_by((v)->items, (v)->count, member, order)

/* Sorts, and drops the repeats. */
void u64_vector_make_set(u64_vector *vector);

#endif

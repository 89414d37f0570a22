/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Typed hash tables that only grow. The rows lie in one array in order of arrival, so a row's
 * index is a stable name for it and the vector macros can read a table.
 *
 * A row is a struct whose first member is `key`: whole 64-bit words with no padding, compared as
 * bytes. A zeroed table is empty. Pointers to rows last until the next insertion.
 */
#ifndef PROFGEN_TABLE_H
#define PROFGEN_TABLE_H

#include <profgen/base/vector.h>

struct table_index {
	u32 *slots; /* a row's index plus one, or 0; open addressing */
	size_t mask;
};

#define TABLE(row)                        \
	struct {                          \
		row *items;               \
		size_t count, capacity;   \
		struct table_index index; \
	}

/* Every table has this layout; the macros below supply the sizes. */
struct __attribute__((may_alias)) any_table {
	char *items;
	size_t count, capacity;
	struct table_index index;
};

static inline size_t table_hash(const void *key, size_t key_size)
{
	u64 hash = 0;

#pragma GCC unroll 4
	for (size_t at = 0; at < key_size; at += sizeof(u64)) {
		u64 word;

		memcpy(&word, (const char *)key + at, sizeof(word));
		/* A product's best bits are its highest, and an index takes the lowest. */
		hash = __builtin_bswap64((hash ^ word) * 0x9e3779b97f4a7c15);
	}
	return hash;
}

static __always_inline void *any_table_find(const struct any_table *table, const void *key,
					    size_t key_size, size_t row_size)
{
	if (!table->count)
		return NULL;
	for (size_t at = table_hash(key, key_size);; at++) {
		u32 slot = table->index.slots[at & table->index.mask];

		if (!slot)
			return NULL;

		char *row = table->items + (slot - 1) * row_size;

		if (likely(!memcmp(row, key, key_size)))
			return row;
	}
}

__returns_nonnull void *any_table_add(struct any_table *table, const void *key, size_t key_size,
				      size_t row_size);

#define table_call(function, t, key_pointer)                                               \
	({                                                                                 \
		const typeof((t)->items->key) *key_ = (key_pointer);                       \
		_Static_assert(sizeof(*key_) % sizeof(u64) == 0, "a key is whole words");  \
		(typeof((t)->items))function((struct any_table *)(t), key_, sizeof(*key_), \
					     sizeof(*(t)->items));                         \
	})

/* The row with this key, or NULL. */
#define table_find(t, key_pointer) table_call(any_table_find, t, key_pointer)

/* The row with this key, added and zeroed if it is new. */
#define table_get(t, key_pointer) \
	(table_find(t, key_pointer) ?: table_call(any_table_add, t, key_pointer))

#define table_for_each vector_for_each

void any_table_reindex(struct any_table *table, size_t key_size, size_t row_size);

/* Makes look-ups work again after keys were changed or rows moved. */
#define table_reindex(t) \
	any_table_reindex((struct any_table *)(t), sizeof((t)->items->key), sizeof(*(t)->items))
#define table_sort(t, order) (vector_sort(t, order), table_reindex(t))

void table_deinit(void *table);

#define __table __cleanup(table_deinit)

#endif

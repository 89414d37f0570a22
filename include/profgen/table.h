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

#include <profgen/vector.h>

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
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

static __always_inline void *any_table_probe(const struct any_table *table, size_t hash,
					     const void *key, size_t key_size, size_t row_size)
{
	for (size_t at = hash;; at++) {
		u32 slot = table->index.slots[at & table->index.mask];

		if (!slot)
			return NULL;

		char *row = table->items + (slot - 1) * row_size;

		if (likely(!memcmp(row, key, key_size)))
			return row;
	}
}

static __always_inline void *any_table_find(const struct any_table *table, const void *key,
					    size_t key_size, size_t row_size)
{
	return table->count ?
		       any_table_probe(table, table_hash(key, key_size), key, key_size, row_size) :
		       NULL;
}

void *any_table_add(struct any_table *table, const void *key, size_t key_size, size_t row_size);

#define table_call(function, t, key_pointer)                                               \
	({                                                                                 \
		const typeof((t)->items->key) *key_ = (key_pointer);                       \
		_Static_assert(sizeof(*key_) % sizeof(u64) == 0, "a key is whole words");  \
		(typeof((t)->items))function((struct any_table *)(t), key_, sizeof(*key_), \
					     sizeof(*(t)->items));                         \
	})

/* The row with this key, or NULL. */
#define table_find(t, key_pointer) table_call(any_table_find, t, key_pointer)

/* The row with this key, added and zeroed if it is new; NULL when memory runs out. */
#define table_get(t, key_pointer) \
	(table_find(t, key_pointer) ?: table_call(any_table_add, t, key_pointer))

#define TABLE_BATCH 32

static __always_inline bool any_table_get_batch(struct any_table *table, const char *keys,
						size_t count, size_t key_size, size_t row_size,
						u32 *rows)
{
	size_t hashes[TABLE_BATCH];

	if (unlikely(!table->count) && count && !any_table_add(table, keys, key_size, row_size))
		return false;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = table_hash(keys + i * key_size, key_size);
		__builtin_prefetch(&table->index.slots[hashes[i] & table->index.mask]);
	}
	for (size_t i = 0; i < count; i++) {
		size_t slot = table->index.slots[hashes[i] & table->index.mask];

		__builtin_prefetch(table->items + (slot - !!slot) * row_size);
		__builtin_prefetch(table->items + (slot + !slot) * row_size - 1);
	}
	for (size_t i = 0; i < count; i++, keys += key_size) {
		char *row = any_table_probe(table, hashes[i], keys, key_size, row_size);

		if (unlikely(!row) && !(row = any_table_add(table, keys, key_size, row_size)))
			return false;
		rows[i] = (size_t)(row - table->items) / row_size;
	}
	return true;
}

/* table_get() for up to TABLE_BATCH keys, whose cache misses then overlap. Gives row indices. */
#define table_get_batch(t, keys, count, rows)                                     \
	any_table_get_batch((struct any_table *)(t), (const char *)(keys), count, \
			    sizeof((t)->items->key), sizeof(*(t)->items), rows)

#define table_for_each vector_for_each

void any_table_reindex(struct any_table *table, size_t key_size, size_t row_size);

/* Makes look-ups work again after keys were changed or rows moved. */
#define table_reindex(t) \
	any_table_reindex((struct any_table *)(t), sizeof((t)->items->key), sizeof(*(t)->items))
#define table_sort(t, order) (vector_sort(t, order), table_reindex(t))

void table_deinit(void *table);

#define __table __cleanup(table_deinit)

#endif

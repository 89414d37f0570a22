// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/table.h>

/* Slots for each row, at least. They are small beside the rows, and keep probes short. */
#define SPARSENESS 4
/* The slots of this many rows are fetched from memory together. */
#define REINDEX_BATCH 64

static void index_insert(struct table_index *index, size_t hash, size_t row)
{
	while (index->slots[hash & index->mask])
		hash++;
	index->slots[hash & index->mask] = row + 1;
}

void any_table_reindex(struct any_table *table, size_t key_size, size_t row_size)
{
	if (!table->index.slots)
		return;
	memset(table->index.slots, 0, (table->index.mask + 1) * sizeof(*table->index.slots));
	for (size_t first = 0; first < table->count; first += REINDEX_BATCH) {
		size_t hashes[REINDEX_BATCH], count = min(table->count - first, ARRAY_SIZE(hashes));

		for (size_t i = 0; i < count; i++) {
			hashes[i] = table_hash(table->items + (first + i) * row_size, key_size);
			__builtin_prefetch(&table->index.slots[hashes[i] & table->index.mask], 1);
		}
		for (size_t i = 0; i < count; i++)
			index_insert(&table->index, hashes[i], first + i);
	}
}

static void index_grow(struct any_table *table, size_t key_size, size_t row_size)
{
	size_t size = table->index.slots ? 2 * (table->index.mask + 1) : 16;
	u32 *slots = memory_reallocarray(NULL, size, sizeof(*slots));

	free(table->index.slots);
	memory_prefer_huge_pages(slots, size * sizeof(*slots));
	table->index = (struct table_index){ slots, size - 1 };
	any_table_reindex(table, key_size, row_size);
}

void *any_table_add(struct any_table *table, const void *key, size_t key_size, size_t row_size)
{
	if (table->count >= UINT32_MAX - 1)
		memory_fail();
	if (table->count * SPARSENESS >= table->index.mask)
		index_grow(table, key_size, row_size);
	if (table->count == table->capacity)
		vector_grow(&table->items, &table->capacity, table->count + 1, row_size);

	char *row = table->items + table->count * row_size;

	memcpy(row, key, key_size);
	memset(row + key_size, 0, row_size - key_size);
	index_insert(&table->index, table_hash(key, key_size), table->count++);
	return row;
}

void table_deinit(void *table)
{
	struct any_table *any = table;

	free(any->items);
	free(any->index.slots);
	*any = (struct any_table){};
}

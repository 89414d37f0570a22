// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/string_pool.h>

static u64 hash_bytes(const char *text, size_t length)
{
	size_t whole = length & -sizeof(u64);
	u64 words[2] = { table_hash(text, whole) };

	memcpy(&words[1], text + whole, length - whole);
	return table_hash(words, sizeof(words));
}

const char *string_pool_add_bytes(struct string_pool *pool, const char *text, size_t length)
{
	struct pooled_string wanted = { .key.hash = hash_bytes(text, length) };
	struct pooled_string *row;

	for (; (row = table_find(&pool->strings, &wanted.key)); wanted.key.collision++)
		if (!strncmp(row->text, text, length) && !row->text[length])
			return row->text;

	char *copy = arena_allocate(&pool->arena, length + 1);

	row = table_get(&pool->strings, &wanted.key);
	row->text = memcpy(copy, text, length);
	return copy;
}

void string_pool_deinit(struct string_pool *pool)
{
	table_deinit(&pool->strings);
	arena_deinit(&pool->arena);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/vector.h>

void vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = max(wanted, *capacity + *capacity / 2 + 2);
	void *block;

	memcpy(&block, items, sizeof(block));
	block = memory_reallocarray(block, grown, item_size);
	memcpy(items, &block, sizeof(block));
	*capacity = grown;
}

int u64_order(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

int string_order(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/arena.h>

#define BLOCK_SIZE ((size_t)32 << 10)

void *arena_allocate(struct arena *arena, size_t size)
{
	size = (size + sizeof(u64) - 1) & -sizeof(u64);
	if (size > arena->room || !arena->next) {
		size_t block_size = max(size, BLOCK_SIZE);
		char *block = memory_calloc(1, block_size);

		vector_push(&arena->blocks, block);
		arena->next = block;
		arena->room = block_size;
	}
	arena->next += size;
	arena->room -= size;
	return arena->next - size;
}

void arena_deinit(struct arena *arena)
{
	vector_for_each(block, &arena->blocks)
		free(*block);
	vector_deinit(&arena->blocks);
	*arena = (struct arena){};
}

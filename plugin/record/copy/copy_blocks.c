// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "copy_blocks.h"
#include "copy_machine.h"
#include "copy_pages.h"

#define CACHE_BYTES (32 << 20)
#define BUCKET_BITS 15
#define MOST_BLOCKS (1 << 18)

struct translated_block {
	u64 address;
	struct translated_block *next;
	const u8 *code;
	const u8 *original; /* what was translated, if a JIT could change that; else NULL */
	size_t size;	    /* of the original */
};

static u8 cache[CACHE_BYTES] __attribute__((aligned(LARGEST_PAGE)));
static size_t cache_used, block_count;
static struct translated_block blocks[MOST_BLOCKS], *buckets[1 << BUCKET_BITS];

bool blocks_init(void)
{
	return !system_call(mprotect, (long)cache, sizeof(cache),
			    PROT_READ | PROT_WRITE | PROT_EXEC);
}

void blocks_forget(void)
{
	for (size_t i = 0; block_count && i < ARRAY_SIZE(buckets); i++)
		buckets[i] = NULL;
	cache_used = block_count = 0;
}

static bool is_current(const struct translated_block *block)
{
	const u8 *now = memory_at(block->address);

	for (size_t i = 0; block->original && i < block->size; i++)
		if (now[i] != block->original[i])
			return false;
	return true;
}

/* Reading the program's code can end the burst, so the cache takes the block only at the end. */
static const void *translate(u64 address, struct translated_block **bucket)
{
	if (block_count == MOST_BLOCKS || cache_used > CACHE_BYTES - BLOCK_CODE_BYTES)
		blocks_forget();

	struct translated_block *block = &blocks[block_count];
	u8 *end = cache + cache_used;

	block->address = address;
	block->code = end;
	block->size = machine_translate(address, &end);
	block->original = pages_are_stable(address, block->size) ? NULL : end;
	if (block->original)
		end = bytes_copy(end, memory_at(address), block->size);
	block->next = *bucket;
	*bucket = block;
	block_count++;
	cache_used = (end - cache + 15) & -16;
	return block->code;
}

const void *blocks_find(u64 address)
{
	struct translated_block **bucket =
		&buckets[address * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
	struct translated_block **link = bucket;

	while (*link && (*link)->address != address)
		link = &(*link)->next;
	if (*link && is_current(*link))
		return (*link)->code;
	if (*link)
		*link = (*link)->next;
	return translate(address, bucket);
}

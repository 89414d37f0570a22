// SPDX-License-Identifier: GPL-2.0-only
/* The contents of .llvm_bb_addr_map. */
#include <profgen/binary/block_map.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct block_map map __cleanup(block_map_deinit) = {};

	error_destroy(block_map_parse(&map, cursor_over(data, size), sizeof(u64)));
	require(map.blocks.count <= size);
	vector_for_each(function, &map.functions)
		require(function->count && function->first + function->count <= map.blocks.count);
	return 0;
}

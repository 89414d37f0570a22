/* SPDX-License-Identifier: GPL-2.0-only */
/* The compiler's own basic blocks, as -fbasic-block-address-map leaves them in the binary. */
#ifndef PROFGEN_BLOCK_MAP_H
#define PROFGEN_BLOCK_MAP_H

#include <profgen/binary/image.h>

struct mapped_block {
	u64 address;
	u64 hash; /* of its instructions, if its function `has_hashes` */
	u32 size, id;
	bool is_landing_pad, falls_through;
};

/* Its entry is its first block. */
struct mapped_function {
	u64 address;
	size_t first, count; /* in `blocks` */
	bool has_hashes;
};

/* A zeroed one is empty. */
struct block_map {
	VECTOR(struct mapped_function) functions; /* by address */
	VECTOR(struct mapped_block) blocks;
};

/* Leaves @map empty if the image has none. */
__must_check struct error *block_map_read(struct block_map *map, const struct image *image);
void block_map_deinit(struct block_map *map);

/* Adds the functions of one section, unsorted. */
__must_check struct error *block_map_parse(struct block_map *map, struct cursor in,
					   size_t address_size);

/* The function that starts at @address, or NULL. */
const struct mapped_function *block_map_function(const struct block_map *map, u64 address);

#endif

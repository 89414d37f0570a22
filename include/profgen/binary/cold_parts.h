/* SPDX-License-Identifier: GPL-2.0-only */
/* Which function each split-off part (NAME.cold, NAME.cold.N) belongs to. */
#ifndef PROFGEN_COLD_PARTS_H
#define PROFGEN_COLD_PARTS_H

#include <profgen/binary/code.h>

/* The addresses of two symbols. */
struct cold_part {
	u64 start, owner;
};

typedef VECTOR(struct cold_part) cold_part_vector;

bool cold_parts_exist(const struct image *image);

/* Lists, by `start`, the parts whose owner can be told. */
void cold_parts_find(struct code *code, cold_part_vector *parts);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The compiler's blocks of one function that ran, in the order that they should have. */
#ifndef PROFGEN_CLUSTER_H
#define PROFGEN_CLUSTER_H

#include <profgen/layout/code_layout.h>

/* Fills its `cluster`, which starts with the entry, and its `weights`. Any thread may call it. */
void cluster_find(struct placed_function *placed, const struct weighted_graph *graph,
		  const struct block_map *map);

/* Appends the blocks that `cluster` lacks, in their old order, so that none is left cold. */
void cluster_complete(struct placed_function *function, const struct block_map *map);

#endif

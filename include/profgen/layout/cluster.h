/* SPDX-License-Identifier: GPL-2.0-only */
/* The compiler's blocks of one function that ran, in the order that they should have. */
#ifndef PROFGEN_CLUSTER_H
#define PROFGEN_CLUSTER_H

#include <profgen/binary/block_map.h>
#include <profgen/flow/weighted_graph.h>

struct mapped_weight {
	const struct mapped_block *block, *successor; /* NULL for the runs of the block itself */
	u64 count;
};

/* Each block's runs, followed by its jumps. */
typedef VECTOR(struct mapped_weight) mapped_weight_vector;

/*
 * Appends their IDs to @ids, the entry's first. If the blocks have hashes, it fills @weights too.
 * Any thread may call it.
 */
void cluster_find(u64_vector *ids, mapped_weight_vector *weights,
		  const struct weighted_graph *graph, const struct block_map *map,
		  const struct mapped_function *function);

/* Appends the blocks that @ids lacks, in their old order, so that none is left for a cold part. */
void cluster_complete(u64_vector *ids, const struct block_map *map,
		      const struct mapped_function *function);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Orders the blocks of one function so that hot jumps fall through, or else are short. The score
 * and the method are Ext-TSP, from Newell and Pupyrev, "Improved Basic Block Reordering".
 */
#ifndef PROFGEN_EXT_TSP_H
#define PROFGEN_EXT_TSP_H

#include <profgen/base/vector.h>

struct tsp_node {
	u64 size; /* in bytes */
	double runs;
};

struct tsp_jump {
	u32 from, to; /* two different nodes */
	double count;
};

struct tsp_graph {
	VECTOR(struct tsp_node) nodes; /* the first is the entry, and stays first */
	VECTOR(struct tsp_jump) jumps;
};

/* Appends the index of each node to @order. */
void ext_tsp_order(const struct tsp_graph *graph, u64_vector *order);

#endif

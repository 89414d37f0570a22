/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the next build should put the functions that ran, and their blocks. */
#ifndef PROFGEN_CODE_LAYOUT_H
#define PROFGEN_CODE_LAYOUT_H

#include <profgen/layout/cluster.h>
#include <profgen/symbols/loaded_binary.h>

struct placed_function {
	string_vector names; /* its aliases; they point into the image */
	const char *unit;    /* the source file that tells it from a namesake, or NULL */
	const struct mapped_function *mapped; /* NULL if it gets no cluster */
	u64_vector cluster;		      /* the IDs of the blocks that stay together */
	mapped_weight_vector weights;
};

/* A zeroed one is empty. */
struct code_layout {
	struct block_map map;
	VECTOR(struct placed_function) functions; /* in order */
	size_t clusters;
	/* The entries of functions that ran, but are left out; see docs/layout.md. */
	u64_vector unnamed, unmapped, ambiguous;
};

/* Read `map` first. If that is empty, there is only the order of the functions. */
void code_layout_find(struct code_layout *layout, const struct weighted_graph *graph,
		      struct binary *binary);
void code_layout_deinit(struct code_layout *layout);

/* Whether the compiler will put some of its blocks in NAME.cold. */
static inline bool placed_function_is_split(const struct placed_function *function)
{
	return function->cluster.count && function->cluster.count < function->mapped->count;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* How often blocks ran and functions were entered: the conserved flow that best fits their weights.
 */
#ifndef PROFGEN_BLOCK_COUNTS_H
#define PROFGEN_BLOCK_COUNTS_H

#include "block_weight.h"

struct block_counts {
	double *runs;	   /* of each block */
	double *exits;	   /* those that ended in a return or a tail call */
	double *entries;   /* of each function */
	size_t unbalanced; /* functions too tangled to solve, whose blocks have their own averages
			    */
};

/* @weights is by block. The arrays are NULL if memory runs out. */
void block_counts_init(struct block_counts *counts, const struct flow_graph *graph,
		       const struct block_weight *weights);
void block_counts_deinit(struct block_counts *counts);

#endif

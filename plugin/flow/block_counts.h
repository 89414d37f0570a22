/* SPDX-License-Identifier: GPL-2.0-only */
/* The conserved flow that best fits the weights of the blocks. */
#ifndef PROFGEN_BLOCK_COUNTS_H
#define PROFGEN_BLOCK_COUNTS_H

#include <profgen/flow/weighted_graph.h>

#include "block_weight.h"

/*
 * Initializes @counts from @weights. Returns how many functions were too tangled
 * to solve; their blocks have their own averages.
 */
size_t block_counts_solve(struct flow_counts *counts, const struct flow_graph *graph,
			  const struct flow_weights *weights);

/* Tells of that number. */
void block_counts_note(struct account *account, size_t tangled);

#endif

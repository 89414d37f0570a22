/* SPDX-License-Identifier: GPL-2.0-only */
/* The conserved flow that best fits the weights of the blocks. */
#ifndef PROFGEN_BLOCK_COUNTS_H
#define PROFGEN_BLOCK_COUNTS_H

#include <profgen/flow/weighted_graph.h>

#include "block_weight.h"

/* Initializes @counts from @weights. */
void block_counts_solve(struct flow_counts *counts, const struct flow_graph *graph,
			const struct flow_weights *weights);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* A function is entered as often as it is called, so each end of a call weighs on the other. */
#ifndef PROFGEN_CALL_WEIGHTS_H
#define PROFGEN_CALL_WEIGHTS_H

#include "block_counts.h"
#include "chain_calls.h"

/* Adds to @weights, which is by block, what first @counts show. */
void call_weights_add(struct block_weight *weights, const struct flow_graph *graph,
		      const struct flow_counts *counts, const chain_call_table *chains);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Who called whom, and how often, from the counts of blocks and from call chains. */
#ifndef PROFGEN_CALL_COUNTS_H
#define PROFGEN_CALL_COUNTS_H

#include <profgen/flow/weighted_graph.h>

#include "chain_calls.h"

/*
 * Lists the calls and tail calls. Those into a function of @graph add up to its entries, and those
 * from a block to no more than its runs. The targets of indirect calls come from @chains, and from
 * the sampled branches in @indirect; either may be empty.
 */
void call_counts_estimate(call_count_vector *calls, const struct flow_graph *graph,
			  const struct flow_counts *counts, const chain_call_table *chains,
			  const call_count_vector *indirect);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Who called whom, and how often, from the counts of blocks and from call chains. */
#ifndef PROFGEN_CALL_COUNTS_H
#define PROFGEN_CALL_COUNTS_H

#include <profgen/address/raw_profile.h>

#include "block_counts.h"

struct call_count {
	u64 from, to; /* `from` is EXTERNAL_ADDRESS for an unknown caller */
	double count;
};

typedef VECTOR(struct call_count) call_count_vector;

/*
 * Lists the calls and tail calls. Those into a function of @graph add up to its entries, and those
 * from a block to no more than its runs.
 */
void call_counts_estimate(call_count_vector *calls, const struct flow_graph *graph,
			  const struct block_counts *counts,
			  const struct profiled_binary *profiled);

#endif

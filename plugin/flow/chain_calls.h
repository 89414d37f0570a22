/* SPDX-License-Identifier: GPL-2.0-only */
/* Which functions the call chains show running beneath which calls. */
#ifndef PROFGEN_CHAIN_CALLS_H
#define PROFGEN_CHAIN_CALLS_H

#include <profgen/address/object_counts.h>
#include <profgen/address/profiled_binary.h>
#include <profgen/binary/flow_graph.h>

struct chain_call {
	struct chain_call_key {
		u32 site;     /* the block that ends in the call; NO_BLOCK if the graph lacks it */
		u32 callee;   /* a function */
		u64 may_skip; /* the chain may lack a frame beneath this indirect call */
	} key;
	u64 weight; /* of the samples, so it measures time and not calls */
};

typedef TABLE(struct chain_call) chain_call_table;

/* Fills @calls, which must be empty, and sorts it by site: it cannot be searched afterwards. */
void chain_calls_find(chain_call_table *calls, const struct flow_graph *graph,
		      const struct profiled_binary *profiled);

#endif

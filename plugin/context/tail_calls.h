/* SPDX-License-Identifier: GPL-2.0-only */
/* Restores the frames that tail calls took off the stack, from the branches that were sampled. */
#ifndef PROFGEN_TAIL_CALLS_H
#define PROFGEN_TAIL_CALLS_H

#include <profgen/address/raw_contexts.h>
#include <profgen/binary/code.h>
#include <profgen/symbols/function_index.h>

struct sampled_call {
	struct sampled_call_key {
		u64 origin; /* of a call, its address; of a tail call, its function's index */
		u64 address, callee;
	} key;
};

struct tail_route {
	struct tail_route_key {
		u32 from, to;
		u64 reach; /* the most tail calls that it may have */
	} key;
	size_t first, length; /* in `steps` */
	u8 routes;	      /* 0, 1, or 2 for more */
	bool known, open;
};

typedef TABLE(struct sampled_call) sampled_calls;

struct tail_calls {
	const struct function_index *index;
	u64 max_depth;
	sampled_calls calls, jumps; /* sorted */
	TABLE(struct tail_route) routes;
	u64_vector steps;
};

void tail_calls_init(struct tail_calls *tails, const raw_contexts *contexts, struct code *code,
		     const struct function_index *index, u64 max_depth);
void tail_calls_deinit(struct tail_calls *tails);

/*
 * @stack holds the addresses of calls. If the last was never seen to call the function at @address,
 * and just one chain of tail calls leads there, appends that chain.
 */
void tail_calls_bridge(struct tail_calls *tails, u64_vector *stack, u64 address);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions that sampled code calls, but that have no samples. Each call would have run some of
 * their instructions, so the longer the way through one is, the fewer calls it can have hidden.
 */
#ifndef PROFGEN_UNSAMPLED_CALLEES_H
#define PROFGEN_UNSAMPLED_CALLEES_H

#include <profgen/base/table.h>
#include <profgen/flow/weighted_graph.h>

struct unsampled_callee {
	u64 key;       /* its address */
	double length; /* in instructions, of the shortest way through it */
};

typedef TABLE(struct unsampled_callee) unsampled_callee_table;

/* Those of the direct calls and tail calls of @graph. The PLT has none: its callees are unknown. */
void unsampled_callees_find(unsampled_callee_table *callees, const struct flow_graph *graph,
			    struct code *code);

/* Caps the @calls of each at as many as would have drawn one sample, which counts @scale. */
void unsampled_callees_limit(const unsampled_callee_table *callees, call_count_vector *calls,
			     double scale);

#endif

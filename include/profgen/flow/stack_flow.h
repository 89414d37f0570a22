/* SPDX-License-Identifier: GPL-2.0-only */
/* The weighted graph that branch stacks show. It is counted, and nothing is inferred. */
#ifndef PROFGEN_STACK_FLOW_H
#define PROFGEN_STACK_FLOW_H

#include <profgen/flow/weighted_graph.h>

/* @raw is sealed. */
void weighted_graph_from_stacks(struct weighted_graph *graph, struct code *code,
				const struct raw_profile *raw);

#endif

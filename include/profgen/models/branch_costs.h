/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each branch of one binary ran, was taken and missed. A zeroed table is empty. */
#ifndef PROFGEN_BRANCH_COSTS_H
#define PROFGEN_BRANCH_COSTS_H

#include <profgen/flow/weighted_graph.h>

struct branch_cost {
	u64 key; /* its address */
	double runs, taken, misses;
	bool is_conditional;
	bool could_be_move; /* both its sides are so short and harmless that one could run both */
};

typedef TABLE(struct branch_cost) branch_cost_table;

/* Adds the branches that ran, with their counts times @scale. */
void branch_costs_add_runs(branch_cost_table *costs, const struct weighted_graph *graph,
			   double scale);

/* Sets `is_conditional` and `could_be_move` of the first @count. */
void branch_costs_describe(branch_cost_table *costs, size_t count, struct code *code);

#endif

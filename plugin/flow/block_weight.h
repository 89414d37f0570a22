/* SPDX-License-Identifier: GPL-2.0-only */
/* What the samples in one block say of how often it ran. */
#ifndef PROFGEN_BLOCK_WEIGHT_H
#define PROFGEN_BLOCK_WEIGHT_H

#include "timing.h"

/* The block ran about samples / cost times. Scaling both down says so with less confidence. */
struct block_weight {
	double samples, cost;
};

/* For the solver. An edge's samples have their cost in the block that it leaves. */
struct flow_weights {
	struct block_weight *blocks;
	double *edges;
};

/* All zeros. */
void flow_weights_init(struct flow_weights *weights, const struct flow_graph *graph);
void flow_weights_deinit(struct flow_weights *weights);

/* The cost where only branches are sampled. */
double block_cost_by_branches(const struct block *block);

/* @samples has a number for each instruction, from an event that counts instructions. */
struct block_weight block_weight_of_instructions(const struct block *block, const u64 *samples);

/* The same for one that counts time. @expected_runs is the latest estimate, or 0. */
struct block_weight block_weight_of_time(const struct block *block, const u64 *samples,
					 const u8 *timings, double expected_runs);

/* What a call adds to its block's cost, if it runs @length instructions that have no samples. */
double block_cost_of_unsampled(double length, double expected_runs);

/* For time: settles the short sides of a branch, which have too few instructions to tell. */
void flow_weights_favour_fall_through(struct flow_weights *weights, const struct flow_graph *graph,
				      u32 index, double expected_runs);

#endif

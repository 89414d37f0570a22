// SPDX-License-Identifier: GPL-2.0-only
#include "block_weight.h"

/*
 * Instructions of one kind take very different times. So however many samples one has, it can pull
 * its block's count only so far down, or up: as far as that many samples would.
 */
struct time_spread {
	double cost; /* the usual time */
	double down, up;
};

/* clang-format off */
static const struct time_spread spreads[] = {
	[TIMING_HIDDEN]       = { 0.7, 0.5,  7 },
	[TIMING_CHAINED]      = { 1.4, 1.1,  5 },
	[TIMING_HIDDEN_LOAD]  = { 0.7, 0.2,  1.4 },
	[TIMING_LOAD]         = { 1,   0.3,  0.6 },
	[TIMING_CHAINED_LOAD] = { 6,   1.5,  0.4 },
	[TIMING_STORE]        = { 1,   0.35, 8 },
	[TIMING_FIRST]        = { 1,   0.07, 0.15 },
	[TIMING_JUMP]         = { 1.6, 0.3,  0.7 },
	[TIMING_CALL]         = { 0.8, 0.5,  2 },
	[TIMING_SLOW]         = { 10,  0.1,  0.05 },
};
/* clang-format on */

/* Instructions retire in groups, and one takes a group's samples. So each shares this part. */
#define SHARED_PART (1.0 / 3)
/* An instruction with this many times its usual samples has stalled, and shares little. */
#define STALL_RATIO 7

/* What it is worth, in samples, that the compiler put the likelier side of a branch next. */
#define FALL_THROUGH_WORTH 0.6

/* The most that a callee without samples is worth: the kernel, for one, patches some calls away. */
#define UNSAMPLED_CALLEE_WORTH 6

/* The solver needs every cost above 0. */
#define UNSEEN_COST 1e-3

void flow_weights_init(struct flow_weights *weights, const struct flow_graph *graph)
{
	weights->blocks = memory_calloc(graph->blocks.count + 1, sizeof(*weights->blocks));
	weights->edges = memory_calloc(graph->edges.count + 1, sizeof(*weights->edges));
}

void flow_weights_deinit(struct flow_weights *weights)
{
	free(weights->blocks);
	free(weights->edges);
}

void flow_weights_favour_fall_through(struct flow_weights *weights, const struct flow_graph *graph,
				      u32 index, double expected_runs)
{
	const struct block *block = &graph->blocks.items[index];
	double cost = FALL_THROUGH_WORTH / (expected_runs + 1);

	if (block->out_count != 2 || block_last(block)->kind != INSN_CONDITIONAL)
		return;
	weights->edges[block->first_out] = cost * expected_runs;
	weights->blocks[index].cost += cost;
}

double block_cost_by_branches(const struct block *block)
{
	return instruction_is_branch(block_last(block)) ? 1 : UNSEEN_COST;
}

/* The block's runs by its samples, less those of stalls. */
static double runs_without_stalls(const struct block *block, const u64 *samples, const u8 *timings,
				  double expected_runs)
{
	struct block_weight sum = {};

	for (u32 i = 0; i < block->count; i++) {
		double seen = (double)samples[i], cost = spreads[timings[i]].cost;
		double stall = seen / (STALL_RATIO * cost * (expected_runs + 1));

		if (timings[i] == TIMING_SLOW)
			continue;
		sum.samples += seen / (1 + stall * stall);
		sum.cost += cost;
	}
	return sum.cost > 0 ? sum.samples / sum.cost : expected_runs;
}

struct block_weight block_weight_of_time(const struct block *block, const u64 *samples,
					 const u8 *timings, double expected_runs)
{
	double shared = expected_runs > 0 ? SHARED_PART : 0;
	double even_runs = shared ? runs_without_stalls(block, samples, timings, expected_runs) : 0;
	struct block_weight sum = {};

	for (u32 i = 0; i < block->count; i++) {
		const struct time_spread *spread = &spreads[timings[i]];
		double seen = (1 - shared) * (double)samples[i] + shared * even_runs * spread->cost;
		double expected = expected_runs * spread->cost;
		double trust = 1 / (1 + expected / spread->down + seen / spread->up);

		sum.samples += trust * seen;
		sum.cost += trust * spread->cost;
	}
	return sum;
}

double block_cost_of_unsampled(double length, double expected_runs)
{
	return length / (1 + expected_runs * length / UNSAMPLED_CALLEE_WORTH);
}

struct block_weight block_weight_of_instructions(const struct block *block, const u64 *samples)
{
	struct block_weight sum = {};

	for (u32 i = 0; i < block->count; i++) {
		sum.samples += (double)samples[i];
		/* A prefix and its instruction are one, and the sample is on the prefix. */
		sum.cost += !i || block->first[i - 1].kind != INSN_PREFIX;
	}
	return sum;
}

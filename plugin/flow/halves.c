// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "halves.h"

#define WORD_BITS 64

/* SplitMix64. */
static u64 coin_tosses(u64 seed)
{
	seed = (seed + 1) * 0x9e3779b97f4a7c15;
	seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
	seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
	return seed ^ seed >> 31;
}

u64 halves_deal(u64 samples, u64 seed)
{
	u64 tosses = coin_tosses(seed);

	if (samples < WORD_BITS)
		return __builtin_popcountll(tosses & ((1ULL << samples) - 1));

	/* The deviation of more tosses grows with the root of their number. */
	double excess = (2.0 * __builtin_popcountll(tosses) - WORD_BITS) / 2 *
			sqrt((double)samples / WORD_BITS);

	return min(weighted_graph_round((double)samples / 2 + excess), samples);
}

static double difference(const struct flow_graph *flow, const struct flow_counts halves[2])
{
	double totals[2] = {}, overlap = 0;

	for (int half = 0; half < 2; half++)
		for (size_t i = 0; i < flow->blocks.count; i++)
			totals[half] += halves[half].runs[i] * flow->blocks.items[i].count;
	for (size_t i = 0; i < flow->blocks.count && totals[0] > 0 && totals[1] > 0; i++)
		overlap += flow->blocks.items[i].count *
			   fmin(halves[0].runs[i] / totals[0], halves[1].runs[i] / totals[1]);
	return 1 - overlap;
}

double halves_disagreement(const struct flow_graph *flow, half_weigher *weigh, void *argument)
{
	struct flow_weights weights __cleanup(flow_weights_deinit);
	struct flow_counts halves[2];

	flow_weights_init(&weights, flow);
	for (int half = 0; half < 2; half++) {
		weigh(argument, half, &weights);
		block_counts_solve(&halves[half], flow, &weights);
	}

	double disagreement = difference(flow, halves);

	array_for_each(half, halves)
		flow_counts_deinit(half);
	return disagreement;
}

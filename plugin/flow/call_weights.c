// SPDX-License-Identifier: GPL-2.0-only
#include "call_weights.h"

/* In samples: what a callee tells all its call sites together, and what they tell it. */
#define CALLEE_WORTH 6
#define CALLERS_WORTH 5
/* A function entered this much more often than it is called has callers that the code hides. */
#define MAX_EXCESS 8

/* Of one function. */
struct call_ends {
	double calls;	  /* the runs of the blocks that call it directly */
	double in_chains; /* the weight of the chains that pass through it */
	bool calls_indirectly;
};

static bool is_explained(double entries, double calls)
{
	return entries > 0 && entries < MAX_EXCESS * calls;
}

static void weigh_direct_calls(struct block_weight *weights, const struct flow_graph *graph,
			       const struct flow_counts *counts, const struct call_ends *ends)
{
	for (size_t i = 0; i < graph->blocks.count; i++) {
		u32 callee = block_callee(graph, &graph->blocks.items[i]);

		if (callee == NO_FUNCTION ||
		    !is_explained(counts->entries[callee], ends[callee].calls))
			continue;
		weights[i].samples += CALLEE_WORTH * counts->runs[i] / ends[callee].calls;
		weights[i].cost += CALLEE_WORTH / counts->entries[callee];
	}
	for (size_t i = 0; i < graph->functions.count; i++) {
		struct block_weight *entry = &weights[graph->functions.items[i].entry];

		if (!is_explained(counts->entries[i], ends[i].calls))
			continue;
		entry->samples += CALLERS_WORTH;
		entry->cost += CALLERS_WORTH / ends[i].calls;
	}
}

/*
 * How often one indirect call ran, by its callees' entries; 0 if they cannot tell. A chain may lack
 * a frame, so a callee might have been called by another: directly, or through a pointer.
 */
static double runs_by_callees(const struct chain_call *call, const struct chain_call *end,
			      const struct flow_counts *counts, const struct call_ends *ends)
{
	double runs = 0;

	for (; call < end; call++) {
		const struct call_ends *callee = &ends[call->key.callee];

		if (callee->calls_indirectly)
			return 0;
		if (call->weight && !callee->calls)
			runs += counts->entries[call->key.callee] * (double)call->weight /
				callee->in_chains;
	}
	return runs;
}

/*
 * The callees show only some of the calls, so they can raise a count but not lower it. Their own
 * entries are left alone, so the call site gets the weights of both ends.
 */
static void weigh_indirect_calls(struct block_weight *weights, const struct flow_graph *graph,
				 const struct flow_counts *counts, const struct call_ends *ends,
				 const chain_call_table *chains)
{
	for (size_t first = 0, next = 0; first < chains->count; first = next) {
		u32 site = chains->items[first].key.site;

		while (next < chains->count && chains->items[next].key.site == site)
			next++;
		if (site == NO_BLOCK || !block_calls_indirectly(&graph->blocks.items[site]))
			continue;

		double runs =
			runs_by_callees(&chains->items[first], &chains->items[next], counts, ends);

		if (runs <= counts->runs[site])
			continue;
		weights[site].samples += CALLEE_WORTH + CALLERS_WORTH;
		weights[site].cost += (CALLEE_WORTH + CALLERS_WORTH) / runs;
	}
}

void call_weights_add(struct block_weight *weights, const struct flow_graph *graph,
		      const struct flow_counts *counts, const chain_call_table *chains)
{
	struct call_ends *ends __free = memory_calloc(graph->functions.count + 1, sizeof(*ends));

	for (size_t i = 0; i < graph->blocks.count; i++) {
		const struct block *block = &graph->blocks.items[i];
		u32 callee = block_callee(graph, block);

		if (callee != NO_FUNCTION)
			ends[callee].calls += counts->runs[i];
		ends[block->function].calls_indirectly |= block_calls_indirectly(block);
	}
	table_for_each(call, chains)
		ends[call->key.callee].in_chains += (double)call->weight;
	weigh_direct_calls(weights, graph, counts, ends);
	weigh_indirect_calls(weights, graph, counts, ends, chains);
}

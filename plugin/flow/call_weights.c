// SPDX-License-Identifier: GPL-2.0-only
#include "call_weights.h"

/* In samples: what a callee tells all its call sites together, and what they tell it. */
#define CALLEE_WORTH 6
#define CALLERS_WORTH 5
/* A function entered this much more often than it is called has callers that the code hides. */
#define MAX_EXCESS 8

/* The function that a block always ends by calling, or NO_FUNCTION. */
static u32 callee_of(const struct flow_graph *graph, const struct block *block)
{
	const struct instruction *last = block_last(block);

	if (last->kind != INSN_CALL && !(last->kind == INSN_JUMP && block->leaves))
		return NO_FUNCTION;
	return flow_graph_function_starting(graph, instruction_target(last));
}

static bool is_explained(double entries, double calls)
{
	return entries > 0 && entries < MAX_EXCESS * calls;
}

void call_weights_add(struct block_weight *weights, const struct flow_graph *graph,
		      const struct flow_counts *counts)
{
	double *calls __free = memory_calloc(graph->functions.count + 1, sizeof(*calls));

	if (!calls)
		return;
	for (size_t i = 0; i < graph->blocks.count; i++) {
		u32 callee = callee_of(graph, &graph->blocks.items[i]);

		if (callee != NO_FUNCTION)
			calls[callee] += counts->runs[i];
	}
	for (size_t i = 0; i < graph->blocks.count; i++) {
		u32 callee = callee_of(graph, &graph->blocks.items[i]);

		if (callee == NO_FUNCTION || !is_explained(counts->entries[callee], calls[callee]))
			continue;
		weights[i].samples += CALLEE_WORTH * counts->runs[i] / calls[callee];
		weights[i].cost += CALLEE_WORTH / counts->entries[callee];
	}
	for (size_t i = 0; i < graph->functions.count; i++) {
		struct block_weight *entry = &weights[graph->functions.items[i].entry];

		if (!is_explained(counts->entries[i], calls[i]))
			continue;
		entry->samples += CALLERS_WORTH;
		entry->cost += CALLERS_WORTH / calls[i];
	}
}

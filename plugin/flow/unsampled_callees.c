// SPDX-License-Identifier: GPL-2.0-only
#include "unsampled_callees.h"

/* The search ends here. A function that never returns counts as this long too. */
#define MAX_LENGTH 100

struct reached {
	u64 key; /* an address */
	u32 length;
};

typedef TABLE(struct reached) reached_table;

static void reach(reached_table *all, u64 address, u32 length)
{
	struct reached *row = table_get(all, &address);

	if (!row->length)
		row->length = length;
}

/* Breadth first, as a table keeps its rows in the order of their arrival. */
static u32 shortest_way(const struct flow_graph *graph, struct code *code, u64 entry)
{
	reached_table all __table = {};

	reach(&all, entry, 1);
	for (size_t i = 0; i < all.count && all.items[i].length < MAX_LENGTH; i++) {
		struct reached here = all.items[i];
		const struct instruction *insn = code_at(code, here.key);

		/* A tail call leads to the PLT, or to a function with samples. */
		if (!insn || flow_graph_block_at(graph, here.key) != NO_BLOCK)
			return here.length - 1;
		if (insn->kind == INSN_RETURN || insn->kind == INSN_INDIRECT_JUMP)
			return here.length;
		if (instruction_is_direct_jump(insn))
			reach(&all, instruction_target(insn), here.length + 1);
		if (insn->kind != INSN_JUMP && insn->kind != INSN_TRAP &&
		    instruction_end(insn) < code_span_at(code, here.key)->end)
			reach(&all, instruction_end(insn), here.length + 1);
	}
	return MAX_LENGTH;
}

void unsampled_callees_find(unsampled_callee_table *callees, const struct flow_graph *graph,
			    struct code *code)
{
	vector_for_each(block, &graph->blocks) {
		u64 target = instruction_target(block_last(block));

		if (!block_calls_directly(block) ||
		    flow_graph_block_at(graph, target) != NO_BLOCK || !code_at(code, target))
			continue;

		struct unsampled_callee *callee = table_get(callees, &target);

		if (!callee->length)
			callee->length = max(shortest_way(graph, code, target), 1U);
	}
}

void unsampled_callees_limit(const unsampled_callee_table *callees, call_count_vector *calls,
			     double scale)
{
	double *samples __free = memory_calloc(callees->count + 1, sizeof(*samples));

	vector_for_each(call, calls) {
		const struct unsampled_callee *callee = table_find(callees, &call->to);

		if (callee)
			samples[callee - callees->items] += call->count * callee->length / scale;
	}
	vector_for_each(call, calls) {
		const struct unsampled_callee *callee = table_find(callees, &call->to);

		if (callee)
			call->count /= max(samples[callee - callees->items], 1.0);
	}
}

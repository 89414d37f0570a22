// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/models/branch_costs.h>

/* Of one side of a branch. */
#define MAX_SIDE_INSTRUCTIONS 6
#define MAX_SIDE_BLOCKS 3

void branch_costs_add_runs(branch_cost_table *costs, const struct weighted_graph *graph,
			   double scale)
{
	for (size_t i = 0; i < graph->flow.blocks.count; i++) {
		const struct instruction *last = block_last(&graph->flow.blocks.items[i]);

		if (!instruction_is_branch(last) || !weighted_graph_round(graph->counts.runs[i]))
			continue;

		struct branch_cost *cost = table_get(costs, &last->address);

		cost->runs = graph->counts.runs[i] * scale;
		cost->taken = weighted_graph_taken(graph, i) * scale;
		cost->is_conditional = last->kind == INSN_CONDITIONAL;
	}
}

/* One side of a branch, up to the first block that is unsafe to run on the other side too. */
struct branch_side {
	u32 reached[MAX_SIDE_BLOCKS + 1], count;
	u32 onward[2]; /* if it ends in a branch of its own; else NO_BLOCK */
	bool returns;
};

static bool is_harmless(const struct block *block, u32 *instructions)
{
	for (const struct instruction *insn = block->first; insn <= block_last(block); insn++) {
		*instructions += insn->kind == INSN_PLAIN;
		if (insn->work != WORK_SIMPLE || instruction_is_call(insn) ||
		    insn->kind == INSN_TRAP || insn->kind == INSN_INDIRECT_JUMP)
			return false;
	}
	return *instructions <= MAX_SIDE_INSTRUCTIONS;
}

static struct branch_side follow_side(const struct flow_graph *flow, u32 branch, u32 index)
{
	struct branch_side side = { .reached = { index },
				    .count = 1,
				    .onward = { NO_BLOCK, NO_BLOCK } };
	u32 instructions = 0;

	while (index != branch && side.count <= MAX_SIDE_BLOCKS &&
	       is_harmless(&flow->blocks.items[index], &instructions)) {
		const struct block *block = &flow->blocks.items[index];

		side.returns = block_last(block)->kind == INSN_RETURN;
		for (u32 i = 0; block->out_count == 2 && i < 2; i++)
			side.onward[i] = flow->edges.items[block->first_out + i].to;
		if (block->out_count != 1 || block->leaves)
			break;
		side.reached[side.count++] = index = flow->edges.items[block->first_out].to;
	}
	return side;
}

static bool share_block(const u32 *a, size_t a_count, const u32 *b, size_t b_count)
{
	for (size_t i = 0; i < a_count; i++)
		for (size_t j = 0; j < b_count; j++)
			if (a[i] == b[j] && a[i] != NO_BLOCK)
				return true;
	return false;
}

/* The sides meet again; or the compiler has copied the test or the return where they met. */
static bool could_be_move(const struct flow_graph *flow, u32 index)
{
	const struct block *block = &flow->blocks.items[index];

	if (block->out_count != 2)
		return false;

	struct branch_side a = follow_side(flow, index, flow->edges.items[block->first_out].to);
	struct branch_side b = follow_side(flow, index, flow->edges.items[block->first_out + 1].to);

	return share_block(a.reached, a.count, b.reached, b.count) ||
	       share_block(a.onward, 2, b.onward, 2) || (a.returns && b.returns);
}

void branch_costs_describe(branch_cost_table *costs, size_t count, struct code *code)
{
	struct flow_graph flow __cleanup(flow_graph_deinit) = {};
	u64_vector addresses __vector = {};

	for (size_t i = 0; i < count; i++)
		vector_push(&addresses, costs->items[i].key);
	flow_graph_init(&flow, code, &addresses, NULL);
	for (struct branch_cost *cost = costs->items; count--; cost++) {
		u32 index = flow_graph_block_at(&flow, cost->key);

		cost->is_conditional =
			index != NO_BLOCK &&
			block_last(&flow.blocks.items[index])->kind == INSN_CONDITIONAL;
		cost->could_be_move = cost->is_conditional && could_be_move(&flow, index);
	}
}

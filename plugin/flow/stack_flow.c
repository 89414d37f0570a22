// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stack has one range fewer than it has branches. So the ranges alone give the counts within a
 * function, where they must agree, and the branches only tell where indirect ones led.
 */
#include <math.h>

#include <profgen/flow/stack_flow.h>

/* The ranges and branches that have an end in one block. */
struct block_ends {
	double starts, stops;
	double jumps; /* through a register or a table, to anywhere */
};

static void find_blocks(struct flow_graph *flow, struct code *code, const struct raw_profile *raw)
{
	u64_vector addresses __vector = {};
	jump_vector seen __vector = {};

	table_for_each(range, &raw->ranges) {
		vector_push(&addresses, range->key.from);
		vector_push(&addresses, range->key.to);
	}
	table_for_each(branch, &raw->branches) {
		const struct instruction *source = code_at(code, branch->key.from);

		vector_push(&addresses, branch->key.to);
		if (source && source->kind == INSN_INDIRECT_JUMP)
			vector_push(&seen, (struct jump){ branch->key.from, branch->key.to });
	}
	flow_graph_init(flow, code, &addresses, &seen);
}

static void find_ends(const struct flow_graph *flow, const struct raw_profile *raw,
		      struct block_ends *ends)
{
	table_for_each(range, &raw->ranges) {
		u32 first = flow_graph_block_at(flow, range->key.from);
		u32 last = flow_graph_block_at(flow, range->key.to);

		if (first == NO_BLOCK || last == NO_BLOCK)
			continue;
		ends[first].starts += (double)range->count;
		ends[last].stops += (double)range->count;
	}
	table_for_each(branch, &raw->branches) {
		u32 block = flow_graph_block_at(flow, branch->key.from);

		if (block != NO_BLOCK)
			ends[block].jumps += (double)branch->count;
	}
}

static double branch_count(const struct raw_profile *raw, struct raw_key key)
{
	const struct raw_count *row = vector_find(&raw->branches, item, raw_key_order(item, &key));

	return row ? (double)row->count : 0;
}

static double edge_count(const struct weighted_graph *graph, const struct raw_profile *raw,
			 const struct edge *edge, const struct block_ends *ends)
{
	const struct instruction *last = block_last(&graph->flow.blocks.items[edge->from]);
	struct raw_key key = { last->address, graph->flow.blocks.items[edge->to].first->address };
	const double *runs = graph->counts.runs;

	if (edge->kind == EDGE_TAKEN)
		return ends->stops;
	if (edge->kind == EDGE_INDIRECT)
		return ends->jumps > 0 ? ends->stops * branch_count(raw, key) / ends->jumps : 0;
	/* A call may not return, and the code after it may have other ways in. */
	if (instruction_is_call(last))
		return fmin(runs[edge->from], runs[edge->to]);
	return fmax(runs[edge->from] - ends->stops, 0);
}

static void count_blocks(struct weighted_graph *graph, const struct raw_profile *raw,
			 const struct block_ends *ends)
{
	const struct flow_graph *flow = &graph->flow;
	struct flow_counts *counts = &graph->counts;
	double open = 0;

	for (size_t i = 0; i < flow->blocks.count; i++) {
		counts->runs[i] = open + ends[i].starts;
		open = fmax(counts->runs[i] - ends[i].stops, 0);
	}
	for (size_t i = 0; i < flow->blocks.count; i++) {
		const struct block *block = &flow->blocks.items[i];
		double left = counts->runs[i];

		for (u32 j = block->first_out; j < block->first_out + block->out_count; j++) {
			counts->edges[j] = edge_count(graph, raw, &flow->edges.items[j], &ends[i]);
			left -= counts->edges[j];
		}
		if (block->leaves || block_last(block)->kind == INSN_INDIRECT_JUMP)
			counts->exits[i] = fmax(left, 0);
	}
}

static void count_entries(struct weighted_graph *graph)
{
	const struct flow_graph *flow = &graph->flow;

	for (size_t i = 0; i < flow->functions.count; i++) {
		u32 entry = flow->functions.items[i].entry;
		const struct block *block = &flow->blocks.items[entry];
		double entries = graph->counts.runs[entry];

		for (u32 j = 0; j < block->in_count; j++)
			entries -= graph->counts.edges[flow->edges_in.items[block->first_in + j]];
		graph->counts.entries[i] = fmax(entries, 0);
	}
}

static bool is_call(const struct flow_graph *flow, struct code *code, const struct raw_key *branch)
{
	const struct instruction *source = code_at(code, branch->from);
	u32 callee = flow_graph_function_starting(flow, branch->to);

	if (callee == NO_FUNCTION)
		return false;
	if (!source || instruction_is_call(source))
		return true;
	return source->kind != INSN_RETURN && flow_graph_function_at(flow, branch->from) != callee;
}

void weighted_graph_from_stacks(struct weighted_graph *graph, struct code *code,
				const struct raw_profile *raw)
{
	find_blocks(&graph->flow, code, raw);
	flow_counts_init(&graph->counts, &graph->flow);

	struct block_ends *ends __free = memory_calloc(graph->flow.blocks.count + 1, sizeof(*ends));

	find_ends(&graph->flow, raw, ends);
	count_blocks(graph, raw, ends);
	count_entries(graph);
	table_for_each(branch, &raw->branches)
		if (is_call(&graph->flow, code, &branch->key))
			vector_push(&graph->calls,
				    (struct call_count){ branch->key.from, branch->key.to,
							 (double)branch->count });
}

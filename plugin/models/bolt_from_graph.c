// SPDX-License-Identifier: GPL-2.0-only
/*
 * BOLT's blocks are not ours: most of its calls end none. So nothing here relies on where a block
 * starts. A run passes through its call, and then BOLT needs no returns.
 */
#include "bolt_from_graph.h"

static void add_branch(struct bolt_profile *profile, u64 from, u64 to, double count)
{
	u64 rounded = weighted_graph_round(count);

	if (rounded)
		accumulate(&table_get(&profile->branches, &((struct raw_key){ from, to }))->count,
			   rounded);
}

static void add_run(struct bolt_profile *profile, u64 start, u64 end, double count)
{
	u64 rounded = weighted_graph_round(count);

	if (rounded)
		raw_table_add(&profile->inner_runs, start, end, rounded);
}

/*
 * BOLT counts a fall-through for each run that goes on into the next block. A guessed edge is left
 * out, as BOLT discards the whole profile of a function for one edge that it lacks.
 */
static void add_block(struct bolt_profile *profile, const struct weighted_graph *graph, u32 index)
{
	const struct block *block = &graph->flow.blocks.items[index];
	u64 first = block->first->address, last = block_last(block)->address;
	double remaining = graph->counts.runs[index];

	for (u32 i = block->first_out; i < block->first_out + block->out_count; i++) {
		const struct edge *edge = &graph->flow.edges.items[i];
		u64 target = graph->flow.blocks.items[edge->to].first->address;

		if (edge->kind == EDGE_FALL_THROUGH) {
			add_run(profile, first, target, graph->counts.edges[i]);
			remaining -= graph->counts.edges[i];
		} else if (!edge->guessed) {
			add_branch(profile, last, target, graph->counts.edges[i]);
		}
	}
	add_run(profile, first, last, remaining);
}

/* The rest of an indirect call goes outside, or BOLT would take the known targets for all. */
static void add_calls(struct bolt_profile *profile, const struct weighted_graph *graph)
{
	const struct flow_graph *flow = &graph->flow;
	double *known __free = memory_calloc(flow->blocks.count + 1, sizeof(*known));

	vector_for_each(call, &graph->calls) {
		u32 site = flow_graph_block_at(flow, call->from);

		add_branch(profile, call->from == EXTERNAL_ADDRESS ? NO_ADDRESS : call->from,
			   call->to, call->count);
		if (site != NO_BLOCK)
			known[site] += call->count;
	}
	for (size_t i = 0; i < flow->blocks.count; i++) {
		const struct instruction *last = block_last(&flow->blocks.items[i]);

		if (last->kind == INSN_INDIRECT_CALL)
			add_branch(profile, last->address, NO_ADDRESS,
				   graph->counts.runs[i] - known[i]);
		else if (last->kind == INSN_INDIRECT_JUMP)
			add_branch(profile, last->address, NO_ADDRESS,
				   graph->counts.exits[i] - known[i]);
	}
}

void bolt_branches_from_graph(struct bolt_profile *profile, const struct weighted_graph *graph)
{
	for (u32 i = 0; i < graph->flow.blocks.count; i++)
		add_block(profile, graph, i);
	add_calls(profile, graph);
	vector_sort(&profile->branches, raw_key_order);
	vector_sort(&profile->inner_runs, raw_key_order);
}

void bolt_samples_from_graph(struct bolt_profile *profile, const struct weighted_graph *graph)
{
	profile->estimated = true;
	for (size_t i = 0; i < graph->flow.blocks.count; i++) {
		const struct block *block = &graph->flow.blocks.items[i];
		u64 runs = weighted_graph_round(graph->counts.runs[i]);

		for (u32 j = 0; runs && j < block->count; j++)
			vector_push(&profile->samples,
				    (struct raw_count){ { block->first[j].address, 0 }, runs });
	}
}

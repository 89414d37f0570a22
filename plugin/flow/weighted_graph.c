// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/flow/weighted_graph.h>

#define RARE 10

void flow_counts_init(struct flow_counts *counts, const struct flow_graph *flow)
{
	*counts = (struct flow_counts){
		.runs = memory_calloc(flow->blocks.count + 1, sizeof(*counts->runs)),
		.exits = memory_calloc(flow->blocks.count + 1, sizeof(*counts->exits)),
		.edges = memory_calloc(flow->edges.count + 1, sizeof(*counts->edges)),
		.entries = memory_calloc(flow->functions.count + 1, sizeof(*counts->entries)),
		.tangled = memory_calloc(flow->functions.count + 1, sizeof(*counts->tangled)),
	};
}

void flow_counts_deinit(struct flow_counts *counts)
{
	free(counts->runs);
	free(counts->exits);
	free(counts->edges);
	free(counts->entries);
	free(counts->tangled);
}

static void add_scaled(double *sums, const double *terms, size_t count, double scale)
{
	for (size_t i = 0; i < count; i++)
		sums[i] += terms[i] * scale;
}

void flow_counts_add(struct flow_counts *sum, const struct flow_counts *term,
		     const struct flow_graph *flow, double scale)
{
	add_scaled(sum->runs, term->runs, flow->blocks.count, scale);
	add_scaled(sum->exits, term->exits, flow->blocks.count, scale);
	add_scaled(sum->edges, term->edges, flow->edges.count, scale);
	add_scaled(sum->entries, term->entries, flow->functions.count, scale);
	for (size_t i = 0; i < flow->functions.count; i++)
		sum->tangled[i] |= term->tangled[i];
}

void weighted_graph_deinit(struct weighted_graph *graph)
{
	flow_graph_deinit(&graph->flow);
	flow_counts_deinit(&graph->counts);
	vector_deinit(&graph->calls);
}

u64 weighted_graph_round(double count)
{
	if (count <= 0)
		return 0;
	return count < 0x1p64 ? (u64)round(count) : UINT64_MAX;
}

double weighted_graph_taken(const struct weighted_graph *graph, size_t index)
{
	const struct block *block = &graph->flow.blocks.items[index];
	double runs = graph->counts.runs[index];

	if (block_last(block)->kind == INSN_CONDITIONAL && block->out_count &&
	    graph->flow.edges.items[block->first_out].kind == EDGE_FALL_THROUGH)
		return fmax(runs - graph->counts.edges[block->first_out], 0);
	return runs;
}

double weighted_graph_branches(const struct weighted_graph *graph, bool only_taken)
{
	double sum = 0;

	for (size_t i = 0; i < graph->flow.blocks.count; i++)
		if (instruction_is_branch(block_last(&graph->flow.blocks.items[i])))
			sum += only_taken ? weighted_graph_taken(graph, i) : graph->counts.runs[i];
	return sum;
}

double weighted_graph_instructions(const struct weighted_graph *graph)
{
	double sum = 0;

	for (size_t i = 0; i < graph->flow.blocks.count; i++)
		sum += graph->counts.runs[i] * graph->flow.blocks.items[i].count;
	return sum;
}

/*
 * A compiler optimises the lowest counts for size, but a path can well have run without a timer's
 * sample. So the fractions are spread over the first few integers, and only the least are cold.
 */
static double for_compiler(const struct weighted_graph *graph, double count)
{
	if (!graph->by_timer)
		return count;
	count *= TIMER_DETAIL;
	return count < RARE ? RARE * sqrt(sqrt(fmax(count, 0) / RARE)) : count;
}

static void add_row(raw_table *table, u64 from, u64 to, double count, u64 weight)
{
	u64 rounded = saturating_multiply(weighted_graph_round(count), weight);

	if (rounded)
		vector_push(table, (struct raw_count){ { from, to }, rounded });
}

void raw_profile_from_graph(struct raw_profile *raw, const struct weighted_graph *graph, u64 weight)
{
	for (size_t i = 0; i < graph->flow.blocks.count; i++) {
		const struct block *block = &graph->flow.blocks.items[i];

		add_row(&raw->ranges, block->first->address, block_last(block)->address,
			for_compiler(graph, graph->counts.runs[i]), weight);
	}
	vector_for_each(call, &graph->calls)
		add_row(&raw->branches, call->from, call->to,
			call->count * (graph->by_timer ? TIMER_DETAIL : 1), weight);
	raw_profile_seal(raw);
}

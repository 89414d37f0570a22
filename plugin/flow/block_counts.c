// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each function becomes a network. A block is an arc from its head to its tail, and one more node
 * stands for the outside, which entries come from and returns go to.
 */
#include <math.h>

#include <profgen/base/task.h>
#include <profgen/solver/circulation.h>

#include "block_counts.h"

#define OUTSIDE 0
/* This part of a function's samples is spread over all its arcs, to settle what is left open. */
#define PRIOR_SHARE 0.02
#define MAX_PRIOR 0.005 /* samples on one arc */
/* Costs, as parts of that of the function's average block. */
#define EDGE_COST 0.05
#define LEAK_COST 10
/* Beyond this many samples for each block, edges get cheaper, so that their bias fades. */
#define AMPLE_SAMPLES 50

enum reach {
	FROM_OUTSIDE = 1 << 0,
	TO_OUTSIDE = 1 << 1,
};

struct network {
	/* The functions share these. Each writes only what belongs to its own blocks. */
	const struct flow_graph *graph;
	const struct flow_weights *weights;
	struct flow_counts *counts;
	const u32 *by_function; /* the blocks that are not padding */
	const u32 *starts;	/* of each function among those, and of one more */
	u32 *heads;		/* each block's first node; its tail is the next */
	u8 *reached;		/* by block */

	/* The rest is of one function. */
	const u32 *members;
	size_t size;
	VECTOR(u32) stack;
	arc_vector arcs; /* the blocks, the entry, the edges, and then the rest */
	double prior, unit, edge_cost;
};

static double cost_at(const struct network *network, u32 node)
{
	return node == OUTSIDE ? network->unit :
				 network->weights->blocks[network->members[(node - 1) / 2]].cost;
}

/* A hot block's cost is low, as its samples are trusted less. Its edges must not outweigh it. */
static void add_arc(struct network *network, u32 from, u32 to, double cost)
{
	double unit = network->unit;

	if (cost < LEAK_COST)
		unit = fmin(unit, fmin(cost_at(network, from), cost_at(network, to)));
	vector_push(&network->arcs, (struct arc){ .from = from,
						  .to = to,
						  .samples = network->prior,
						  .cost = cost * unit });
}

static void visit(struct network *network, u32 block, enum reach reach)
{
	if (network->reached[block] & reach)
		return;
	network->reached[block] |= reach;
	vector_push(&network->stack, block);
}

/* Joins a block to the outside, and marks all that this connects. */
static void add_outside_arc(struct network *network, u32 index, enum reach reach, double cost)
{
	const struct flow_graph *graph = network->graph;
	bool forward = reach == FROM_OUTSIDE;
	u32 head = network->heads[index];

	add_arc(network, forward ? OUTSIDE : head + 1, forward ? head : OUTSIDE, cost);
	visit(network, index, reach);
	while (network->stack.count) {
		const struct block *block =
			&graph->blocks.items[network->stack.items[--network->stack.count]];

		for (u32 i = 0; i < (forward ? block->out_count : block->in_count); i++) {
			u32 edge = forward ? block->first_out + i :
					     graph->edges_in.items[block->first_in + i];

			visit(network,
			      forward ? graph->edges.items[edge].to : graph->edges.items[edge].from,
			      reach);
		}
	}
}

static void add_edges(struct network *network, u32 index)
{
	const struct block *block = &network->graph->blocks.items[index];

	for (u32 i = 0; i < block->out_count; i++) {
		const struct edge *edge = &network->graph->edges.items[block->first_out + i];

		add_arc(network, network->heads[index] + 1, network->heads[edge->to],
			network->edge_cost);
		vector_last(&network->arcs)->samples +=
			network->weights->edges[block->first_out + i];
	}
}

static void add_exit(struct network *network, u32 index)
{
	const struct block *block = &network->graph->blocks.items[index];

	if (block->leaves || !block->out_count)
		add_outside_arc(network, index, TO_OUTSIDE,
				block->leaves ? network->edge_cost : LEAK_COST);
}

/* Landing pads and endless loops get arcs so costly that only their own samples use them. */
static void add_leaks(struct network *network)
{
	for (size_t i = 0; i < network->size; i++) {
		u32 first = network->members[i], last = network->members[network->size - 1 - i];

		if (!(network->reached[first] & FROM_OUTSIDE))
			add_outside_arc(network, first, FROM_OUTSIDE, LEAK_COST);
		if (!(network->reached[last] & TO_OUTSIDE))
			add_outside_arc(network, last, TO_OUTSIDE, LEAK_COST);
	}
}

static void build(struct network *network, u32 entry, const struct block_weight *total)
{
	network->prior = min(MAX_PRIOR, PRIOR_SHARE * total->samples / (double)network->size);
	network->unit = total->cost / (double)network->size;
	network->edge_cost =
		EDGE_COST * min(1.0, AMPLE_SAMPLES * (double)network->size / total->samples);
	for (u32 i = 0; i < network->size; i++) {
		u32 block = network->members[i], head = 1 + 2 * i;
		const struct block_weight *weight = &network->weights->blocks[block];

		network->heads[block] = head;
		vector_push(&network->arcs,
			    (struct arc){ .from = head,
					  .to = head + 1,
					  .samples = max(weight->samples, network->prior / 10),
					  .cost = weight->cost });
	}
	add_outside_arc(network, entry, FROM_OUTSIDE, network->edge_cost);
	for (size_t i = 0; i < network->size; i++)
		add_edges(network, network->members[i]);
	for (size_t i = 0; i < network->size; i++)
		add_exit(network, network->members[i]);
	add_leaks(network);
}

/* Shares each block's runs among its edges, as the blocks at their ends ran. */
static void average_edges(const struct network *network, struct flow_counts *counts)
{
	for (size_t i = 0; i < network->size; i++) {
		const struct block *block = &network->graph->blocks.items[network->members[i]];
		const struct edge *edges = network->graph->edges.items;
		u32 end = block->first_out + block->out_count;
		double total = 0;

		for (u32 j = block->first_out; j < end; j++)
			total += counts->runs[edges[j].to];
		for (u32 j = block->first_out; j < end && total > 0; j++)
			counts->edges[j] =
				counts->runs[edges[j].from] * counts->runs[edges[j].to] / total;
	}
}

static void read_flows(const struct network *network, u32 function, double scale,
		       struct flow_counts *counts)
{
	const struct arc *arc = network->arcs.items, *end = arc + network->arcs.count;

	for (size_t i = 0; i < network->size; i++)
		counts->runs[network->members[i]] = arc++->flow * scale;
	counts->entries[function] = arc++->flow * scale;
	for (size_t i = 0; i < network->size; i++) {
		const struct block *block = &network->graph->blocks.items[network->members[i]];

		for (u32 j = 0; j < block->out_count; j++)
			counts->edges[block->first_out + j] = arc++->flow * scale;
	}
	for (; arc < end; arc++)
		if (arc->to == OUTSIDE)
			counts->exits[network->members[arc->from / 2 - 1]] = arc->flow * scale;
}

static struct block_weight weight_with_edges(const struct network *network, u32 index)
{
	const struct block *block = &network->graph->blocks.items[index];
	struct block_weight weight = network->weights->blocks[index];

	for (u32 i = 0; i < block->out_count; i++)
		weight.samples += network->weights->edges[block->first_out + i];
	return weight;
}

/* False if the function is too tangled. */
static bool count_function(struct network *network, u32 function, struct flow_counts *counts)
{
	u32 entry = network->graph->functions.items[function].entry;
	struct block_weight total = {};
	double explained = 0;

	for (size_t i = 0; i < network->size; i++) {
		u32 block = network->members[i];
		struct block_weight weight = weight_with_edges(network, block);

		total.samples += weight.samples;
		total.cost += weight.cost;
		counts->runs[block] = weight.samples / weight.cost;
		if (!network->graph->blocks.items[block].out_count)
			counts->exits[block] = counts->runs[block];
	}
	counts->entries[function] = counts->runs[entry];
	if (total.samples <= 0)
		return true;
	build(network, entry, &total);

	const struct arc *arcs = network->arcs.items;

	if (!circulation_solve(&network->arcs, 1 + 2 * network->size)) {
		average_edges(network, counts);
		return false;
	}
	/* The prior and the outside arcs shape the flow, but must not change its amount. */
	for (size_t i = 0; i < network->size; i++)
		explained += arcs[i].flow * arcs[i].cost;
	read_flows(network, function, total.samples / explained, counts);
	return true;
}

static void count_one(void *argument, size_t function)
{
	struct network network = *(const struct network *)argument;

	network.members = &network.by_function[network.starts[function]];
	network.size = network.starts[function + 1] - network.starts[function];
	if (network.size)
		network.counts->tangled[function] =
			!count_function(&network, function, network.counts);
	vector_deinit(&network.stack);
	vector_deinit(&network.arcs);
}

static void list_members(const struct flow_graph *graph, u32 *members, u32 *starts)
{
	vector_for_each(block, &graph->blocks)
		starts[block->function] += !block->padding;
	for (size_t i = 0; i < graph->functions.count; i++)
		starts[i + 1] += starts[i];
	for (u32 i = graph->blocks.count; i--;)
		if (!graph->blocks.items[i].padding)
			members[--starts[graph->blocks.items[i].function]] = i;
}

void block_counts_solve(struct flow_counts *counts, const struct flow_graph *graph,
			const struct flow_weights *weights)
{
	u32 *members __free = memory_calloc(graph->blocks.count + 1, sizeof(*members));
	u32 *starts __free = memory_calloc(graph->functions.count + 1, sizeof(*starts));
	u32 *heads __free = memory_calloc(graph->blocks.count + 1, sizeof(*heads));
	u8 *reached __free = memory_calloc(graph->blocks.count + 1, sizeof(*reached));
	struct network shared = {
		graph, weights, counts, members, starts, heads, .reached = reached
	};

	flow_counts_init(counts, graph);
	list_members(graph, members, starts);
	tasks_for_each(graph->functions.count, count_one, &shared);
}

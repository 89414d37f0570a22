// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/table.h>

#include "function_order.h"

#define NO_NODE UINT32_MAX
#define MAX_GROUP_BYTES (1 << 20)
/* A callee does not join a group if that would make either of them this many times less dense. */
#define MAX_DILUTION 8
/* For a callee that had no samples of its own. */
#define GUESSED_BYTES 32

struct function_node {
	u64 key; /* the address */
	u32 caller;
	double calls; /* from that one */
	u32 group;    /* a node that is nearer to the group's first */
	u32 next;
	/* In a group's first node, these cover the whole group. */
	u32 last;
	double bytes, bytes_run;
};

struct function_pair {
	struct function_pair_key {
		u32 caller, callee;
	} key;
	double calls;
};

struct ranked_node {
	double density;
	u64 address;
	u32 node;
};

typedef TABLE(struct function_node) node_table;
typedef VECTOR(struct ranked_node) ranking;

static u32 node_for(node_table *nodes, u64 address)
{
	u32 known = nodes->count;
	struct function_node *node = table_get(nodes, &address);

	if (nodes->count > known)
		*node = (struct function_node){ address, NO_NODE, .group = known, .next = NO_NODE,
						.last = known };
	return node - nodes->items;
}

static void add_functions(node_table *nodes, const struct weighted_graph *graph)
{
	for (size_t i = 0; i < graph->flow.blocks.count; i++) {
		const struct block *block = &graph->flow.blocks.items[i];
		double bytes = (double)(instruction_end(block_last(block)) - block->first->address);

		if (!weighted_graph_round(graph->counts.runs[i]))
			continue;

		u32 node = node_for(nodes, flow_graph_entry_address(&graph->flow, block->function));

		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): node_for() added a row */
		nodes->items[node].bytes += bytes;
		nodes->items[node].bytes_run += bytes * graph->counts.runs[i];
	}
}

static void add_calls(node_table *nodes, const struct weighted_graph *graph)
{
	TABLE(struct function_pair) pairs __table = {};

	vector_for_each(call, &graph->calls) {
		u32 function = flow_graph_function_at(&graph->flow, call->from);

		if (function == NO_FUNCTION || !weighted_graph_round(call->count))
			continue;

		struct function_pair_key key = {
			.caller = node_for(nodes, flow_graph_entry_address(&graph->flow, function))
		};

		key.callee = node_for(nodes, call->to);

		struct function_pair *pair = table_get(&pairs, &key);
		struct function_node *callee = &nodes->items[key.callee];

		pair->calls += call->count;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): as above */
		if (key.caller != key.callee && pair->calls > callee->calls) {
			callee->caller = key.caller;
			callee->calls = pair->calls;
		}
	}
	table_for_each(node, nodes) {
		if (node->bytes > 0)
			continue;
		node->bytes = GUESSED_BYTES;
		node->bytes_run = GUESSED_BYTES * node->calls;
	}
}

static int rank_order(const void *left, const void *right)
{
	const struct ranked_node *a = left, *b = right;

	return compare(b->density, a->density) ?: compare(a->address, b->address);
}

static void rank_groups(const node_table *nodes, ranking *ranked)
{
	ranked->count = 0;
	for (u32 i = 0; i < nodes->count; i++) {
		const struct function_node *node = &nodes->items[i];

		if (node->group == i)
			vector_push(ranked, (struct ranked_node){ node->bytes_run / node->bytes,
								  node->key, i });
	}
	vector_sort(ranked, rank_order);
}

static u32 group_of(struct function_node *nodes, u32 node)
{
	while (nodes[node].group != node)
		node = nodes[node].group = nodes[nodes[node].group].group;
	return node;
}

/* @index is still the first of its group, as only its own turn can change that. */
static void follow_caller(struct function_node *nodes, u32 index)
{
	struct function_node *callee = &nodes[index];

	if (callee->caller == NO_NODE)
		return;

	u32 first = group_of(nodes, callee->caller);
	struct function_node *group = &nodes[first];
	double bytes = group->bytes + callee->bytes, run = group->bytes_run + callee->bytes_run;

	if (first == index || bytes > MAX_GROUP_BYTES ||
	    MAX_DILUTION * run / bytes <
		    max(callee->bytes_run / callee->bytes, group->bytes_run / group->bytes))
		return;
	nodes[group->last].next = index;
	group->last = callee->last;
	group->bytes = bytes;
	group->bytes_run = run;
	callee->group = first;
}

void function_order_find(u64_vector *order, const struct weighted_graph *graph)
{
	node_table nodes __table = {};
	ranking ranked __vector = {};

	add_functions(&nodes, graph);
	add_calls(&nodes, graph);
	if (!nodes.items)
		return;
	rank_groups(&nodes, &ranked);
	vector_for_each(rank, &ranked)
		follow_caller(nodes.items, rank->node);
	rank_groups(&nodes, &ranked);
	vector_for_each(rank, &ranked)
		for (u32 node = rank->node; node != NO_NODE; node = nodes.items[node].next)
			vector_push(order, nodes.items[node].key);
}

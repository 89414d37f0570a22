// SPDX-License-Identifier: GPL-2.0-only
/*
 * The compiler's blocks are not ours: its calls end none, one may end in two jumps, and several may
 * lie in one of ours. Some are empty.
 */
#include <profgen/base/sort.h>
#include <profgen/layout/cluster.h>

#include "ext_tsp.h"

struct node_at {
	u64 address;
	u32 node;
};

struct cluster_builder {
	const struct weighted_graph *graph;
	const struct mapped_block *blocks;
	struct tsp_graph tsp;
	u64_vector members; /* the block of each node */
	VECTOR(struct node_at) starts;
};

static double runs_at(const struct weighted_graph *graph, u64 address)
{
	u32 block = flow_graph_block_at(&graph->flow, address);

	return block == NO_BLOCK ? 0 : graph->counts.runs[block];
}

static int start_order(const void *left, const void *right)
{
	const struct node_at *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->node, b->node);
}

/* A landing pad may be empty, and then the block that it falls into stands for it. */
static bool holds_pad(const struct mapped_block *blocks, size_t index)
{
	while (!blocks[index].is_landing_pad && index && !blocks[index - 1].size)
		index--;
	return blocks[index].is_landing_pad;
}

static void add_nodes(struct cluster_builder *builder, size_t count)
{
	bool pads_run = false;

	/* Landing pads must share a section, and LLVM would make a third for them. */
	for (size_t i = 0; i < count; i++)
		pads_run |=
			builder->blocks[i].size && holds_pad(builder->blocks, i) &&
			weighted_graph_round(runs_at(builder->graph, builder->blocks[i].address));
	for (size_t i = 0; i < count; i++) {
		const struct mapped_block *block = &builder->blocks[i];
		double runs = runs_at(builder->graph, block->address);
		u32 node = builder->tsp.nodes.count;

		if (!block->size || (node && !weighted_graph_round(runs) &&
				     !(pads_run && holds_pad(builder->blocks, i))))
			continue;
		vector_push(&builder->tsp.nodes, (struct tsp_node){ block->size, runs });
		vector_push(&builder->members, (u64)i);
		vector_push(&builder->starts, (struct node_at){ block->address, node });
	}
	vector_sort(&builder->starts, start_order);
}

static void add_jump(struct cluster_builder *builder, u32 from, u64 target, double count)
{
	const struct node_at *to =
		vector_find(&builder->starts, item, compare(item->address, target));

	if (to && to->node != from && count > 0)
		vector_push(&builder->tsp.jumps, (struct tsp_jump){ from, to->node, count });
}

/* Those that leave the code from @start to @end, which takes in any padding after the block. */
static void add_jumps(struct cluster_builder *builder, u32 node, u64 start, u64 end)
{
	const struct flow_graph *flow = &builder->graph->flow;
	const struct flow_counts *counts = &builder->graph->counts;

	for (size_t i = flow_graph_block_at(flow, start);
	     i < flow->blocks.count && flow->blocks.items[i].first->address < end; i++) {
		const struct block *block = &flow->blocks.items[i];

		if (block_last(block)->address >= end) {
			add_jump(builder, node, end, counts->runs[i]);
			break;
		}
		for (u32 j = block->first_out; j < block->first_out + block->out_count; j++) {
			const struct edge *edge = &flow->edges.items[j];

			/* No layout makes an indirect jump fall through. */
			if (edge->kind != EDGE_INDIRECT)
				add_jump(builder, node, flow->blocks.items[edge->to].first->address,
					 counts->edges[j]);
		}
	}
}

static u64 end_with_padding(const struct mapped_block *block, const struct mapped_block *limit)
{
	const struct mapped_block *next = block + 1;

	while (next < limit && !next->size && next->falls_through)
		next++;
	if (block->falls_through && next < limit && next->address > block->address)
		return next->address;
	return block->address + block->size;
}

/* A block may end in two jumps to one place, as after a test of floating-point numbers. */
static void add_edge_weight(mapped_weight_vector *weights, const struct mapped_block *from,
			    const struct mapped_block *to, u64 count)
{
	for (struct mapped_weight *edge = vector_last(weights); edge->successor; edge--) {
		if (edge->successor == to) {
			edge->count += count;
			return;
		}
	}
	vector_push(weights, (struct mapped_weight){ from, to, count });
}

/*
 * The compiler matches a function only if most of its blocks are listed, so those that never ran
 * are too. It infers what is missing: empty blocks, indirect jumps, and a block's jump to itself.
 */
static void list_weights(mapped_weight_vector *weights, const struct cluster_builder *builder,
			 size_t count)
{
	const struct tsp_jump *jumps = builder->tsp.jumps.items;
	const u64 *members = builder->members.items;

	for (size_t i = 0, next = 0; i < count; i++) {
		const struct mapped_block *block = &builder->blocks[i];
		u64 runs = weighted_graph_round(runs_at(builder->graph, block->address));

		if (block->size)
			vector_push(weights, (struct mapped_weight){ block, NULL, runs });
		for (; next < builder->tsp.jumps.count && members[jumps[next].from] == i; next++) {
			const struct mapped_block *to = &builder->blocks[members[jumps[next].to]];

			add_edge_weight(weights, block, to,
					weighted_graph_round(jumps[next].count));
		}
	}
}

void cluster_find(u64_vector *ids, mapped_weight_vector *weights,
		  const struct weighted_graph *graph, const struct block_map *map,
		  const struct mapped_function *function)
{
	const struct mapped_block *blocks = &map->blocks.items[function->first];
	struct cluster_builder builder = { .graph = graph, .blocks = blocks };
	u64_vector order __vector = {};

	add_nodes(&builder, function->count);
	for (u32 i = 0; i < builder.members.count; i++) {
		const struct mapped_block *block = &blocks[builder.members.items[i]];

		add_jumps(&builder, i, block->address,
			  end_with_padding(block, blocks + function->count));
	}
	if (builder.members.count)
		ext_tsp_order(&builder.tsp, &order);
	vector_for_each(node, &order) {
		size_t last = builder.members.items[*node], first = last;

		/* An empty block stays with the one that it falls into. */
		while (first && !blocks[first - 1].size &&
		       (blocks[first - 1].falls_through || blocks[first - 1].is_landing_pad ||
			!*node))
			first--;
		for (; first <= last; first++)
			vector_push(ids, (u64)blocks[first].id);
	}
	if (function->has_hashes)
		list_weights(weights, &builder, function->count);
	vector_deinit(&builder.tsp.nodes);
	vector_deinit(&builder.tsp.jumps);
	vector_deinit(&builder.members);
	vector_deinit(&builder.starts);
}

void cluster_complete(u64_vector *ids, const struct block_map *map,
		      const struct mapped_function *function)
{
	u64_vector placed __vector = {};

	vector_for_each(id, ids)
		vector_push(&placed, *id);
	u64_vector_make_set(&placed);
	for (size_t i = 0; i < function->count; i++) {
		u64 id = map->blocks.items[function->first + i].id;

		if (!vector_find(&placed, item, compare(*item, id)))
			vector_push(ids, id);
	}
}

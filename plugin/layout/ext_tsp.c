// SPDX-License-Identifier: GPL-2.0-only
/* Each node starts as a chain. The two chains that gain most from it are joined, until none do. */
#include <profgen/base/heap.h>

#include "ext_tsp.h"

/* What a jump of no length scores beside a fall-through, and the bytes at which that reaches 0. */
#define JUMP_SCORE 0.1
#define FORWARD_REACH 1024
#define BACKWARD_REACH 640
/* In nodes. These two keep the time near linear. */
#define MAX_CHAIN 512
#define MAX_CUT_CHAIN 128
#define LEAST_GAIN 1e-9

/* The first chain is cut into a head and a tail, and the second stays whole. */
enum chain_part {
	HEAD,
	TAIL,
	WHOLE,
	PIECES
};

static const u8 arrangements[][PIECES] = {
	{ HEAD, WHOLE, TAIL },
	{ WHOLE, TAIL, HEAD },
	{ TAIL, HEAD, WHOLE },
};

struct join {
	double gain;
	u32 first, second; /* chains */
	u32 cut;	   /* the nodes in the head */
	u32 arrangement;
	u32 made; /* after how many joins; it is void once either chain has changed */
};

struct chain {
	u64_vector nodes;
	u64_vector inner, outer; /* jumps */
	u64 size;
	double runs;
	u32 changed; /* by which join */
	u32 lowest;  /* node */
};

struct position_in_chain {
	u32 chain, index;
	u64 offset;
};

/* A jump between one chain and its neighbour. */
struct crossing {
	u32 neighbour, jump;
};

struct joiner {
	const struct tsp_graph *graph;
	struct chain *chains;
	struct position_in_chain *at; /* by node */
	VECTOR(struct join) heap;
	VECTOR(struct crossing) crossings;
	u32 joins;
};

static double score(const struct joiner *joiner, const struct tsp_jump *jump, u64 from, u64 to)
{
	from += joiner->graph->nodes.items[jump->from].size;
	if (from == to)
		return jump->count;

	double share = from < to ? (double)(to - from) / FORWARD_REACH :
				   (double)(from - to) / BACKWARD_REACH;

	return share < 1 ? jump->count * JUMP_SCORE * (1 - share) : 0;
}

static enum chain_part piece_of(const struct joiner *joiner, const struct join *join, u32 node)
{
	if (joiner->at[node].chain == join->second)
		return WHOLE;
	return joiner->at[node].index < join->cut ? HEAD : TAIL;
}

/* How far the nodes of each piece move. False if the entry would not come first. */
static bool find_shifts(const struct joiner *joiner, const struct join *join, u64 *shifts)
{
	const struct chain *first = &joiner->chains[join->first];
	u64 head = join->cut < first->nodes.count ?
			   joiner->at[first->nodes.items[join->cut]].offset :
			   first->size;
	u64 sizes[] = { head, first->size - head, joiner->chains[join->second].size }, end = 0;
	const u8 *pieces = arrangements[join->arrangement];
	u32 entry_chain = joiner->at[0].chain;

	for (int i = 0; i < PIECES; i++) {
		shifts[pieces[i]] = end - (pieces[i] == TAIL ? head : 0);
		end += sizes[pieces[i]];
	}
	return (entry_chain != join->first && entry_chain != join->second) ||
	       piece_of(joiner, join, 0) == pieces[0];
}

static double score_after(const struct joiner *joiner, const struct join *join, const u64 *shifts,
			  const struct tsp_jump *jump)
{
	return score(joiner, jump,
		     joiner->at[jump->from].offset + shifts[piece_of(joiner, join, jump->from)],
		     joiner->at[jump->to].offset + shifts[piece_of(joiner, join, jump->to)]);
}

static void consider(const struct joiner *joiner, struct join join,
		     const struct crossing *crossings, size_t count, struct join *best)
{
	const struct tsp_jump *jumps = joiner->graph->jumps.items;
	const struct chain *first = &joiner->chains[join.first];
	u64 shifts[PIECES];

	if (!find_shifts(joiner, &join, shifts))
		return;
	for (size_t i = 0; i < count; i++)
		join.gain += score_after(joiner, &join, shifts, &jumps[crossings[i].jump]);
	for (size_t i = 0; join.cut < first->nodes.count && i < first->inner.count; i++) {
		const struct tsp_jump *jump = &jumps[first->inner.items[i]];

		join.gain += score_after(joiner, &join, shifts, jump) -
			     score(joiner, jump, joiner->at[jump->from].offset,
				   joiner->at[jump->to].offset);
	}
	if (join.gain > best->gain + LEAST_GAIN)
		*best = join;
}

/* Cuts only where a jump between the two could then fall through. */
static void consider_cuts(const struct joiner *joiner, u32 first, u32 second,
			  const struct crossing *crossings, size_t count, struct join *best)
{
	struct join join = { .first = first, .second = second, .made = joiner->joins };
	size_t length = joiner->chains[first].nodes.count;
	bool tried[MAX_CUT_CHAIN + 1] = {};

	join.cut = length;
	consider(joiner, join, crossings, count, best);
	for (size_t i = 0; length <= MAX_CUT_CHAIN && i < count; i++) {
		const struct tsp_jump *jump = &joiner->graph->jumps.items[crossings[i].jump];
		bool leaves = joiner->at[jump->from].chain == first;

		join.cut = leaves ? joiner->at[jump->from].index + 1 : joiner->at[jump->to].index;
		if (!join.cut || join.cut == length || tried[join.cut])
			continue;
		tried[join.cut] = true;
		for (join.arrangement = 0; join.arrangement < ARRAY_SIZE(arrangements);
		     join.arrangement++)
			consider(joiner, join, crossings, count, best);
	}
}

/* Of two that gain the same, the one that keeps the compiler's order comes first. */
static bool comes_later(const struct join *a, const struct join *b)
{
	return first_of(compare(a->gain, b->gain),
			compare(a->first + 1 == a->second, b->first + 1 == b->second),
			compare(b->first, a->first), compare(b->second, a->second)) < 0;
}

static int crossing_order(const void *left, const void *right)
{
	const struct crossing *a = left, *b = right;

	return compare(a->neighbour, b->neighbour) ?: compare(a->jump, b->jump);
}

/* The best join of chain @index with each of its neighbours. */
static void offer_joins(struct joiner *joiner, u32 index)
{
	const struct chain *chain = &joiner->chains[index];

	joiner->crossings.count = 0;
	vector_for_each(number, &chain->outer) {
		const struct tsp_jump *jump = &joiner->graph->jumps.items[*number];
		u32 from = joiner->at[jump->from].chain;
		u32 other = from == index ? joiner->at[jump->to].chain : from;

		if (chain->nodes.count + joiner->chains[other].nodes.count <= MAX_CHAIN &&
		    (joiner->joins || other > index))
			vector_push(&joiner->crossings, (struct crossing){ other, *number });
	}
	vector_sort(&joiner->crossings, crossing_order);

	const struct crossing *crossings = joiner->crossings.items;

	for (size_t first = 0, end = 0; first < joiner->crossings.count; first = end) {
		u32 low = min(index, crossings[first].neighbour);
		u32 high = max(index, crossings[first].neighbour);
		struct join best = {};

		while (end < joiner->crossings.count &&
		       crossings[end].neighbour == crossings[first].neighbour)
			end++;
		consider_cuts(joiner, low, high, crossings + first, end - first, &best);
		consider_cuts(joiner, high, low, crossings + first, end - first, &best);
		if (best.gain > 0)
			heap_push(&joiner->heap, comes_later, best);
	}
}

static void chain_deinit(struct chain *chain)
{
	vector_deinit(&chain->nodes);
	vector_deinit(&chain->inner);
	vector_deinit(&chain->outer);
}

static void add_node(struct joiner *joiner, struct chain *chain, u32 index, u64 node)
{
	joiner->at[node] = (struct position_in_chain){ index, chain->nodes.count, chain->size };
	vector_push(&chain->nodes, node);
	chain->size += joiner->graph->nodes.items[node].size;
	chain->runs += joiner->graph->nodes.items[node].runs;
	chain->lowest = min(chain->lowest, (u32)node);
}

static void take_jumps(const struct joiner *joiner, struct chain *chain, struct chain *part,
		       bool with_crossings)
{
	vector_for_each(number, &part->inner)
		vector_push(&chain->inner, *number);
	vector_for_each(number, &part->outer) {
		const struct tsp_jump *jump = &joiner->graph->jumps.items[*number];

		if (joiner->at[jump->from].chain != joiner->at[jump->to].chain)
			vector_push(&chain->outer, *number);
		else if (with_crossings)
			vector_push(&chain->inner, *number);
	}
	chain_deinit(part);
}

static void apply(struct joiner *joiner, const struct join *join)
{
	struct chain *first = &joiner->chains[join->first], *second = &joiner->chains[join->second];
	struct chain joined = { .changed = ++joiner->joins, .lowest = UINT32_MAX };

	array_for_each(piece, arrangements[join->arrangement]) {
		const u64_vector *nodes = *piece == WHOLE ? &second->nodes : &first->nodes;

		for (size_t i = *piece == TAIL ? join->cut : 0;
		     i < (*piece == HEAD ? join->cut : nodes->count); i++)
			add_node(joiner, &joined, join->first, nodes->items[i]);
	}
	take_jumps(joiner, &joined, first, true);
	take_jumps(joiner, &joined, second, false);
	*first = joined;
	second->changed = joined.changed;
}

static void join_chains(struct joiner *joiner)
{
	const struct tsp_graph *graph = joiner->graph;

	for (u32 i = 0; i < graph->nodes.count; i++) {
		joiner->chains[i].lowest = i;
		add_node(joiner, &joiner->chains[i], i, i);
	}
	for (u64 i = 0; i < graph->jumps.count; i++) {
		vector_push(&joiner->chains[graph->jumps.items[i].from].outer, i);
		vector_push(&joiner->chains[graph->jumps.items[i].to].outer, i);
	}
	for (u32 i = 0; i < graph->nodes.count; i++)
		offer_joins(joiner, i);
	while (joiner->heap.count) {
		struct join join = heap_pop(&joiner->heap, comes_later);

		if (joiner->chains[join.first].changed > join.made ||
		    joiner->chains[join.second].changed > join.made)
			continue;
		apply(joiner, &join);
		offer_joins(joiner, join.first);
	}
}

/* The entry's first, then the densest. */
static int chain_order(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return first_of(compare(!a->nodes.count, !b->nodes.count), compare(!b->lowest, !a->lowest),
			compare(b->runs / (double)b->size, a->runs / (double)a->size),
			compare(a->lowest, b->lowest));
}

void ext_tsp_order(const struct tsp_graph *graph, u64_vector *order)
{
	size_t count = graph->nodes.count;
	struct chain *chains __free = memory_calloc(count + 1, sizeof(*chains));
	struct position_in_chain *at __free = memory_calloc(count + 1, sizeof(*at));
	struct joiner joiner = { .graph = graph, .chains = chains, .at = at };

	join_chains(&joiner);
	qsort(chains, count, sizeof(*chains), chain_order);
	for (size_t i = 0; i < count; i++) {
		vector_for_each(node, &chains[i].nodes)
			vector_push(order, *node);
		chain_deinit(&chains[i]);
	}
	vector_deinit(&joiner.heap);
	vector_deinit(&joiner.crossings);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "series.h"

struct passage {
	u32 ways_in, ways_out;
	struct arc *out; /* one of those */
	bool junction;	 /* a series ends at this node */
	u32 number;	 /* among the junctions */
};

/* Returns how many there are. Node 0 is one, or a network that is a ring would have none. */
static u32 find_junctions(struct passage *passages, arc_vector *arcs, u32 nodes)
{
	u32 junctions = 0;

	vector_for_each(arc, arcs) {
		passages[arc->to].ways_in++;
		passages[arc->from].ways_out++;
		passages[arc->from].out = arc;
	}
	for (u32 i = 0; i < nodes; i++) {
		passages[i].junction = !i || passages[i].ways_in != 1 || passages[i].ways_out != 1;
		passages[i].number = junctions;
		junctions += passages[i].junction;
	}
	return junctions;
}

static struct arc *next_in_series(const struct passage *passages, const struct arc *arc)
{
	return passages[arc->to].junction ? NULL : passages[arc->to].out;
}

static struct arc join(const struct passage *passages, const struct arc *first)
{
	struct arc joined = { .from = passages[first->from].number };

	for (const struct arc *arc = first; arc; arc = next_in_series(passages, arc)) {
		joined.to = passages[arc->to].number;
		joined.samples += arc->samples;
		joined.cost += arc->cost;
	}
	return joined;
}

static void set_flow(const struct passage *passages, struct arc *first, double flow)
{
	for (struct arc *arc = first; arc; arc = next_in_series(passages, arc))
		arc->flow = flow;
}

bool series_solve(arc_vector *arcs, u32 nodes)
{
	struct passage *passages __free = memory_calloc(nodes, sizeof(*passages));
	u32 *firsts __free = memory_calloc(arcs->count, sizeof(*firsts)); /* of the joined ones */
	arc_vector joined __vector = {};
	u32 junctions = find_junctions(passages, arcs, nodes);

	vector_for_each(first, arcs) {
		if (!passages[first->from].junction)
			continue;

		struct arc series = join(passages, first);

		/* A series that ends where it began owes nothing to the rest. */
		if (series.from == series.to) {
			set_flow(passages, first, series.samples / series.cost);
		} else {
			vector_push(&joined, series);
			firsts[joined.count - 1] = first - arcs->items;
		}
	}
	if (joined.count && !circulation_solve(&joined, junctions, arcs->count))
		return false;
	for (size_t i = 0; i < joined.count; i++)
		set_flow(passages, &arcs->items[firsts[i]], joined.items[i].flow);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "laplacian.h"

#define GROUND 0
/* The work allowed for one elimination. */
#define FILLS_PER_LINK 32
#define SPARE_FILLS (1 << 19)

struct vertex {
	u32 first, last; /* of its list of neighbours, of which some may be gone; 0 for none */
	u32 degree;
	bool gone;
};

struct list_entry {
	struct neighbour neighbour;
	u32 next;
};

struct planner {
	struct laplacian *laplacian;
	struct vertex *nodes;
	VECTOR(struct list_entry) lists; /* number 0 is unused */
	VECTOR(u32) ready;		 /* nodes that may have no more than `limit` neighbours */
	u32 limit;
	size_t budget; /* of fills */
};

void laplacian_deinit(struct laplacian *laplacian)
{
	table_deinit(&laplacian->links);
	vector_deinit(&laplacian->pivots);
	vector_deinit(&laplacian->neighbours);
	vector_deinit(&laplacian->fills);
}

u32 laplacian_link(struct laplacian *laplacian, u32 a, u32 b)
{
	struct link_key key = { min(a, b), max(a, b) };
	const struct link *row = table_get(&laplacian->links, &key);

	return row - laplacian->links.items;
}

static void add_neighbour(struct planner *planner, u32 index, struct neighbour neighbour)
{
	struct vertex *node = &planner->nodes[index];
	u32 entry = planner->lists.count;

	vector_push(&planner->lists, (struct list_entry){ neighbour, 0 });
	*(node->last ? &planner->lists.items[node->last].next : &node->first) = entry;
	node->last = entry;
	node->degree++;
}

static void introduce(struct planner *planner, u32 link)
{
	struct link_key key = planner->laplacian->links.items[link].key;

	add_neighbour(planner, key.low, (struct neighbour){ key.high, link });
	add_neighbour(planner, key.high, (struct neighbour){ key.low, link });
}

static void add_fill(struct planner *planner, u32 a, u32 b)
{
	struct laplacian *laplacian = planner->laplacian;
	size_t known = laplacian->links.count;
	u32 link = laplacian_link(laplacian, a, b);

	if (link >= known)
		introduce(planner, link);
	vector_push(&laplacian->fills, link);
}

static void eliminate(struct planner *planner, u32 index)
{
	struct laplacian *laplacian = planner->laplacian;
	struct vertex *node = &planner->nodes[index];
	size_t first = laplacian->neighbours.count;

	if (laplacian->fills.count + (size_t)node->degree * node->degree / 2 > planner->budget) {
		laplacian->tangled = true;
		return;
	}
	node->gone = true;
	for (u32 at = node->first; at; at = planner->lists.items[at].next) {
		struct neighbour a = planner->lists.items[at].neighbour;

		if (planner->nodes[a.node].gone)
			continue;
		planner->nodes[a.node].degree--;
		vector_push(&planner->ready, a.node);
		for (size_t b = first; b < laplacian->neighbours.count; b++)
			add_fill(planner, a.node, laplacian->neighbours.items[b].node);
		vector_push(&laplacian->neighbours, a);
	}
	vector_push(&laplacian->pivots, (struct pivot){ .node = index, .degree = node->degree });
}

static void eliminate_up_to_limit(struct planner *planner, u32 nodes)
{
	planner->ready.count = 0;
	for (u32 i = 0; i < nodes; i++)
		if (!planner->nodes[i].gone)
			vector_push(&planner->ready, i);
	for (size_t i = 0; i < planner->ready.count && !planner->laplacian->tangled; i++) {
		u32 index = planner->ready.items[i];
		const struct vertex *node = &planner->nodes[index];

		if (index != GROUND && !node->gone && node->degree <= planner->limit)
			eliminate(planner, index);
	}
}

void laplacian_plan(struct laplacian *laplacian, u32 nodes, size_t job_size)
{
	struct planner planner = { .laplacian = laplacian,
				   .nodes = memory_calloc(nodes, sizeof(*planner.nodes)),
				   .budget = job_size * FILLS_PER_LINK + SPARE_FILLS };

	vector_push(&planner.lists, (struct list_entry){});
	for (u32 i = 0; i < laplacian->links.count; i++)
		introduce(&planner, i);
	while (!laplacian->tangled && laplacian->pivots.count + 1 < nodes) {
		planner.limit += 1 + planner.limit / 4;
		eliminate_up_to_limit(&planner, nodes);
	}
	vector_deinit(&planner.lists);
	free(planner.nodes);
	vector_deinit(&planner.ready);
}

/* Conductances are only added and multiplied, so a vast range of them loses no precision. */
void laplacian_solve(struct laplacian *laplacian, double *values)
{
	const struct neighbour *around = laplacian->neighbours.items;
	struct link *links = laplacian->links.items;
	size_t fill = 0;

	vector_for_each(pivot, &laplacian->pivots) {
		pivot->conductance = 0;
		for (u32 a = 0; a < pivot->degree; a++)
			pivot->conductance += links[around[a].link].conductance;
		for (u32 a = 0; a < pivot->degree; a++) {
			double share = links[around[a].link].conductance / pivot->conductance;

			values[around[a].node] += share * values[pivot->node];
			for (u32 b = 0; b < a; b++)
				links[laplacian->fills.items[fill++]].conductance +=
					share * links[around[b].link].conductance;
		}
		around += pivot->degree;
	}
	values[GROUND] = 0;
	for (size_t i = laplacian->pivots.count; i--;) {
		const struct pivot *pivot = &laplacian->pivots.items[i];

		around -= pivot->degree;
		for (u32 a = 0; a < pivot->degree; a++) {
			values[pivot->node] +=
				links[around[a].link].conductance * values[around[a].node];
			links[around[a].link].conductance = 0;
		}
		values[pivot->node] /= pivot->conductance;
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/skid/branch_graph.h>

/* Less likely ways are not followed. This bounds the work for each edge. */
#define LEAST_CHANCE 1e-3

void branch_graph_deinit(struct branch_graph *graph)
{
	table_deinit(&graph->nodes);
	table_deinit(&graph->edges);
	table_deinit(&graph->routes);
}

static u32 add_node(struct branch_graph *graph, place_t place)
{
	struct branch_node wanted = { .key.place = place };
	const struct branch_node *node = table_get(&graph->nodes, &wanted.key);

	return node - graph->nodes.items;
}

u32 branch_graph_edge(struct branch_graph *graph, struct branch_path *path,
		      struct branch_edge_key key, u8 kind, bool falls_through)
{
	size_t known = graph->edges.count;
	struct branch_edge *edge = table_get(&graph->edges, &key);
	u32 index = edge - graph->edges.items;

	if (index < known)
		return index;

	const struct path_block *block =
		path ? branch_path_block(path, key.target) : &(struct path_block){};

	edge->from = add_node(graph, key.source);
	edge->to = add_node(graph, block->last);

	struct branch_node *from = &graph->nodes.items[edge->from];

	edge->length = block->count;
	edge->falls_through = falls_through;
	edge->sibling = from->edges;
	from->edges = index + 1;
	from->kind = kind;
	return index;
}

u32 branch_graph_route(struct branch_graph *graph, struct branch_path *path, u32 edge,
		       place_t place)
{
	const struct path_block *block = branch_path_block(path, place);
	struct route_key key = { .edge = edge, .before = block->count };

	key.node = add_node(graph, block->last);

	const struct route *route = table_get(&graph->routes, &key);

	return route - graph->routes.items;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes at least one of few instructions */
static void walk(struct branch_graph *graph, const struct branch_edge *edge, size_t distance,
		 double chance)
{
	const size_t limit = (size_t)ROUTE_BINS * ROUTE_BIN_WIDTH;
	const struct branch_node *node = &graph->nodes.items[edge->to];

	if (!edge->length)
		return;
	distance += edge->length;
	for (u32 number = node->routes; number; number = graph->routes.items[number - 1].next) {
		struct route *route = &graph->routes.items[number - 1];

		if (route->key.before <= edge->length && distance - route->key.before < limit)
			route->chance[(distance - route->key.before) / ROUTE_BIN_WIDTH] +=
				(float)chance;
	}
	for (u32 number = distance < limit ? node->edges : 0; number; number = edge->sibling) {
		edge = &graph->edges.items[number - 1];
		if (chance * edge->passes > LEAST_CHANCE * node->passes)
			walk(graph, edge, distance, chance * edge->passes / node->passes);
	}
}

void branch_graph_find_routes(struct branch_graph *graph)
{
	u64_vector by_edge __vector = {};

	table_for_each(route, &graph->routes)
		vector_push(&by_edge, (u64)route->key.edge << 32 | (route - graph->routes.items));
	vector_sort(&by_edge, u64_order);
	for (size_t first = 0, end = 0; first < by_edge.count; first = end) {
		u32 edge = by_edge.items[first] >> 32;

		for (; end < by_edge.count && by_edge.items[end] >> 32 == edge; end++) {
			struct route *route = &graph->routes.items[(u32)by_edge.items[end]];
			struct branch_node *node = &graph->nodes.items[route->key.node];

			route->next = node->routes;
			node->routes = (u32)by_edge.items[end] + 1;
		}
		walk(graph, &graph->edges.items[edge], 0, 1);
		for (size_t i = first; i < end; i++)
			graph->nodes.items[graph->routes.items[(u32)by_edge.items[i]].key.node]
				.routes = 0;
	}
}

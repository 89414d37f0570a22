/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How often recorded paths went each way at each branch. Read as a Markov chain, it tells where
 * control is likely to have gone after a branch stack stopped. A zeroed one is empty.
 */
#ifndef PROFGEN_BRANCH_GRAPH_H
#define PROFGEN_BRANCH_GRAPH_H

#include <profgen/skid/branch_path.h>

struct branch_node {
	struct {
		place_t place;
	} key;
	double passes;
	u32 edges;  /* the number of the first, which is its index plus 1; 0 for none */
	u32 routes; /* private */
	u8 kind;    /* enum instruction_kind */
};

/* One outcome of a branch, and the block that follows. */
struct branch_edge {
	struct branch_edge_key {
		place_t source, target;
	} key;
	double passes, flagged; /* the latter were taken, and flagged as mispredicted */
	u32 from, to;		/* indices of nodes */
	u32 length;		/* of the block */
	u32 sibling;		/* the number of the next edge of `from`, or 0 */
	bool falls_through;
};

#define ROUTE_BINS 10
#define ROUTE_BIN_WIDTH 8

/* The ways from the target of an edge to an instruction. */
struct route {
	struct route_key {
		u32 edge;
		u32 node;   /* the branch that ends the block of the instruction */
		u64 before; /* how many instructions from there on run, with that branch */
	} key;
	float chance[ROUTE_BINS]; /* of getting there, by the number of instructions on the way */
	u32 next;		  /* private */
};

struct branch_graph {
	TABLE(struct branch_node) nodes;
	TABLE(struct branch_edge) edges;
	TABLE(struct route) routes;
};

void branch_graph_deinit(struct branch_graph *graph);

/* The index of the edge out of a branch of @kind, added if new. With no @path, it leads nowhere. */
u32 branch_graph_edge(struct branch_graph *graph, struct branch_path *path,
		      struct branch_edge_key key, u8 kind, bool falls_through);

/* Finds or adds the route from @edge to @place, and gives its index. */
u32 branch_graph_route(struct branch_graph *graph, struct branch_path *path, u32 edge,
		       place_t place);

/* Sets the chances of all routes, once the passes are counted. */
void branch_graph_find_routes(struct branch_graph *graph);

static inline void branch_graph_pass(struct branch_graph *graph, u32 index, double passes,
				     bool flagged)
{
	struct branch_edge *edge = &graph->edges.items[index];

	edge->passes += passes;
	edge->flagged += flagged * passes;
	graph->nodes.items[edge->from].passes += passes;
}

#endif

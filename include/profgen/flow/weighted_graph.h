/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The blocks, edges and calls of one binary's sampled functions, with how often each ran. Each kind
 * of recording has a module that fills it, and every optimiser's profile can be read from it.
 *
 * The counts are relative, and in the unit that profiles write. It needs no debug info, and points
 * into the binary's struct code. A zeroed one is empty.
 */
#ifndef PROFGEN_WEIGHTED_GRAPH_H
#define PROFGEN_WEIGHTED_GRAPH_H

#include <profgen/address/raw_profile.h>
#include <profgen/binary/flow_graph.h>

/* The counts within the functions of a struct flow_graph. */
struct flow_counts {
	double *runs;	 /* by block */
	double *exits;	 /* by block: the runs that ended in a return or a tail call */
	double *edges;	 /* by edge */
	double *entries; /* by function */
	bool *tangled;	 /* by function: it could not be solved, so its blocks have averages */
};

/* All zeros. */
void flow_counts_init(struct flow_counts *counts, const struct flow_graph *flow);
void flow_counts_deinit(struct flow_counts *counts);

void flow_counts_add(struct flow_counts *sum, const struct flow_counts *term,
		     const struct flow_graph *flow, double scale);

/* A call or a tail call. The callee need not be in the graph. */
struct call_count {
	u64 from, to; /* `from` is EXTERNAL_ADDRESS for an unknown caller */
	double count;
};

typedef VECTOR(struct call_count) call_count_vector;

struct weighted_graph {
	struct flow_graph flow;
	struct flow_counts counts;
	call_count_vector calls;
	double disagreement; /* of an estimate: see halves.h */
	bool by_timer;	     /* all of it was estimated from time */
};

void weighted_graph_deinit(struct weighted_graph *graph);

/* One of its counts, as profiles write it. */
u64 weighted_graph_round(double count);

/* How often the branch that ends block @index was taken. */
double weighted_graph_taken(const struct weighted_graph *graph, size_t index);

/* How many branches, or only taken ones, and how many instructions the graph says ran. */
double weighted_graph_branches(const struct weighted_graph *graph, bool only_taken);
double weighted_graph_instructions(const struct weighted_graph *graph);

/* What a compiler's profile multiplies a graph `by_timer` by. */
#define TIMER_DETAIL 10

/* Fills @raw with a range for each block that ran and a branch for each call, times @weight. */
void raw_profile_from_graph(struct raw_profile *raw, const struct weighted_graph *graph,
			    u64 weight);

#endif

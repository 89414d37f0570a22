/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A call graph as Valgrind's viewers want it: the costs of instructions and of calls, by function.
 * Inlined routines are functions too.
 *
 * The viewers take the sum of the calls to a function for its inclusive cost. So under recursion
 * only the outermost call to a function bears a stack's weight, and each command is a function that
 * calls the outermost frames, which elsewhere may have callers.
 */
#ifndef PROFGEN_COST_GRAPH_H
#define PROFGEN_COST_GRAPH_H

#include <profgen/view/rollup.h>

#define NO_CALLEE UINT32_MAX

struct cost_function {
	struct cost_function_key {
		const char *name, *file;
		const struct object *object; /* NULL for a command */
	} key;
	u64 address;
	u32 line;
	u32 namesakes; /* earlier functions, of other objects, with this name and file */
	const struct stack *last_stack; /* for counts_once() */
};

struct cost {
	struct cost_key {
		const char *file;
		u64 address; /* of a call, its last byte */
		u32 function, line;
		u32 callee; /* NO_CALLEE for the instruction's own cost */
		u32 column;
	} key;
	u64 samples, weight;
};

struct cost_graph {
	TABLE(struct cost_function) functions;
	/* By function, file, line, address, callee and column; only for iterating. */
	TABLE(struct cost) costs;
};

enum cost_detail {
	COST_LINES, /* no calls, and every address is 0 */
	COST_CALLS,
};

/* It borrows the graph's names. */
void cost_graph_init(struct cost_graph *costs, const struct call_graph *graph,
		     enum cost_detail detail);
void cost_graph_deinit(struct cost_graph *costs);

/* Orders costs without regard to their columns. */
int cost_place_order(const struct cost_key *a, const struct cost_key *b);

#endif

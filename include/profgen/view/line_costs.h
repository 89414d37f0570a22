/* SPDX-License-Identifier: GPL-2.0-only */
/* What each source line of some routines costs, by itself and with all that it calls. */
#ifndef PROFGEN_LINE_COSTS_H
#define PROFGEN_LINE_COSTS_H

#include <profgen/view/call_graph.h>

struct line_cost {
	struct line_cost_key {
		const char *file;
		u32 host,
			routine; /* the first is not inlined; it is 0 unless hosts are kept apart */
		u64 line;
	} key;
	u64 self, total;
	const struct stack *last_stack; /* used while building */
};

/* By host, routine, file and line; only for iterating. */
typedef TABLE(struct line_cost) line_cost_table;

/* The lines of one routine in one file. */
struct line_part {
	const struct line_cost *items;
	size_t count;
};

/* @wanted has a flag for each routine. With @by_host, those of the hosts count. */
void line_costs_init(line_cost_table *costs, const struct call_graph *graph,
		     const struct stack_choice *choice, const bool *wanted, bool by_host);

void line_costs_sort(line_cost_table *costs);

/* Steps a zeroed @part through @costs. */
bool line_costs_next(const line_cost_table *costs, struct line_part *part);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* What each source line of some routines costs, by itself and with all that it calls. */
#ifndef PROFGEN_LINE_COSTS_H
#define PROFGEN_LINE_COSTS_H

#include <profgen/view/rollup.h>

/* The lines of one routine in one file. */
struct line_part {
	const struct rollup_row *items;
	size_t count;
};

/*
 * Sorts the rows by host, routine, file and line. @wanted has a flag for each routine. With
 * @by_host, a line is wanted if its host is; without, every host is 0.
 */
void line_costs_init(rollup_table *costs, const struct call_graph *graph,
		     const struct stack_choice *choice, const bool *wanted, bool by_host);

void line_costs_sort(rollup_table *costs);

/* Steps a zeroed @part through @costs. */
bool line_costs_next(const rollup_table *costs, struct line_part *part);

#endif

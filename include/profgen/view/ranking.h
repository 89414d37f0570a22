/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorted lists of what was sampled in one column. Each fills an empty list, only for iterating. */
#ifndef PROFGEN_RANKING_H
#define PROFGEN_RANKING_H

#include <profgen/view/rollup.h>

typedef VECTOR(const struct stack *) stack_vector;

/* These two put the heaviest first. */
void rank_stacks(stack_vector *stacks, const struct call_graph *graph, u32 column);
void rank_hosts(rollup_table *hosts, const struct call_graph *graph, u32 column);

/* By their samples in all columns, the most first. Counts files have no threads. */
void rank_threads(rollup_table *threads, const struct call_graph *graph);

/* The instructions of @host, by address. */
void rank_addresses(rollup_table *addresses, const struct call_graph *graph, u32 column, u32 host);

/*
 * The source lines of the routines that have their flag in @wanted, in the order of rank_by_key().
 * With @by_host, a line is wanted if its host is; without, every host is 0.
 */
void rank_lines(rollup_table *lines, const struct call_graph *graph, u32 column, const bool *wanted,
		bool by_host);

/* Sorts by host, routine, file and then line. */
void rank_by_key(rollup_table *rows);

/* The lines of one routine in one file. */
struct line_part {
	const struct rollup_row *items;
	size_t count;
};

/* Steps a zeroed @part through sorted @lines. */
bool line_part_next(struct line_part *part, const rollup_table *lines);

#endif

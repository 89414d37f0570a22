/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorted lists of what was sampled in one column. Each fills an empty list, only for iterating. */
#ifndef PROFGEN_RANKING_H
#define PROFGEN_RANKING_H

#include <profgen/view/rollup.h>

typedef VECTOR(const struct stack *) stack_vector;

/* These three put the heaviest first. Counts have no thread IDs, so there commands stand in. */
void rank_stacks(stack_vector *stacks, const struct call_graph *graph, u32 column);
void rank_hosts(rollup_table *hosts, const struct call_graph *graph, u32 column);
void rank_threads(rollup_table *threads, const struct call_graph *graph, u32 column);

/* The instructions of @host, by address. */
void rank_addresses(rollup_table *addresses, const struct call_graph *graph, u32 column, u32 host);

#endif

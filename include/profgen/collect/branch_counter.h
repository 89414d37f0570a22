/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts the branch stacks of one event, in a cache in front of the event's table. Its keys are
 * places, so all processes share a row, and no change of mappings can make one stale. The table is
 * complete only after branch_counter_flush(). With `event` set, a zeroed one is ready.
 */
#ifndef PROFGEN_BRANCH_COUNTER_H
#define PROFGEN_BRANCH_COUNTER_H

#include <profgen/collect/branch_stack.h>

struct branch_counter {
	struct event *event;

	/* The rest is private. */
	struct cached_branch *rows;
	struct branch_weight *weights; /* one for each row, once periods vary */
	size_t size;
	u64 entries; /* since the last flush */
};

void branch_counter_deinit(struct branch_counter *counter);

/*
 * Counts the entries of @stack, and the stack itself in the shares of its objects.
 * periods_expect() must have been told of @period.
 */
void branch_counter_add(struct branch_counter *counter, struct branch_stack *stack, u64 period);

/* Adds the cache to the table, and frees it. */
void branch_counter_flush(struct branch_counter *counter);

#endif

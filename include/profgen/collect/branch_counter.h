/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds branch stacks to the tables of their events on another thread, as that is a third of the
 * work of a sample. Nothing else may touch those tables, or their periods, until
 * branch_counter_finish(). A zeroed one is ready.
 */
#ifndef PROFGEN_BRANCH_COUNTER_H
#define PROFGEN_BRANCH_COUNTER_H

#include <profgen/base/task.h>
#include <profgen/counts/counts.h>

struct branch_entry {
	place_t source, target;
	u16 depth; /* see struct branch_key */
	bool missed;
	u8 kernel_ends; /* 0 to 2, by address, as the kernel need not be mapped */
};

/* A view of one sample's entries, newest first. */
struct branch_stack {
	struct branch_entry *items;
	size_t count;
};

typedef VECTOR(struct context_key) context_keys;

struct waiting_stack {
	struct event *event;
	u64 period;
	size_t entries_end, contexts_end; /* in its batch */
};

struct branch_batch {
	VECTOR(struct waiting_stack) stacks;
	VECTOR(struct branch_entry) entries;
	context_keys contexts;
};

struct branch_counter {
	struct branch_batch filling;
	/* These belong to the task while it runs. */
	struct branch_batch full;
	struct task task;
};

/*
 * Gives @stack room for its `count` entries. The caller fills them in, may append the sample's keys
 * to `filling.contexts`, and calls branch_counter_close().
 */
__must_check bool branch_counter_open(struct branch_counter *counter, struct branch_stack *stack);
void branch_counter_close(struct branch_counter *counter, struct event *event, u64 period,
			  const struct branch_stack *stack);

void branch_counter_finish(struct branch_counter *counter);
void branch_counter_deinit(struct branch_counter *counter);

#endif

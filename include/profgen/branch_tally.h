/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds branch stacks to the tables of their events on another thread, as that is half the work of a
 * sample. Nothing else may touch those tables until branch_tally_finish(). A zeroed one is ready.
 */
#ifndef PROFGEN_BRANCH_TALLY_H
#define PROFGEN_BRANCH_TALLY_H

#include <profgen/counts.h>
#include <profgen/task.h>

struct branch_ends {
	place_t source, target;
};

typedef VECTOR(struct branch_ends) branch_vector;
typedef VECTOR(struct context_key) context_keys;

/* One branch stack, of which only the entries that lead into `object` count. */
struct waiting_stack {
	struct event *event;
	u32 object, depth; /* see struct branch_key */
	size_t entries, contexts;
};

struct branch_lot {
	VECTOR(struct waiting_stack) stacks;
	branch_vector ends; /* of one stack after another, each newest first */
	VECTOR(bool) missed;
	context_keys contexts;
};

struct branch_tally {
	struct branch_lot filling;
	/* These belong to the task while it runs. */
	struct branch_lot full;
	bool failed;
	struct task task;
};

/* @ends and @missed have a value for each entry, and @contexts is as long as @stack says. */
__must_check struct error *branch_tally_add(struct branch_tally *tally, struct waiting_stack stack,
					    const struct branch_ends *ends, const bool *missed,
					    const struct context_key *contexts);

__must_check struct error *branch_tally_finish(struct branch_tally *tally);
void branch_tally_deinit(struct branch_tally *tally);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds branches to the tables of their events on another thread, as that is half the work of a
 * sample. Nothing else may touch those tables until branch_tally_finish(). A zeroed one is ready.
 */
#ifndef PROFGEN_BRANCH_TALLY_H
#define PROFGEN_BRANCH_TALLY_H

#include <profgen/counts.h>
#include <profgen/task.h>

struct branch_group {
	struct event *event;
	u32 count;
	u32 missed; /* a bit for each key */
	struct branch_key keys[TABLE_BATCH];
};

typedef VECTOR(struct branch_group) branch_groups;

struct branch_tally {
	branch_groups filling;
	/* These belong to the task while it runs. */
	branch_groups full;
	bool failed;
	struct task task;
};

/* An empty group for the caller to fill at once; NULL when memory runs out. */
struct branch_group *branch_tally_group(struct branch_tally *tally, struct event *event);

__must_check struct error *branch_tally_finish(struct branch_tally *tally);
void branch_tally_deinit(struct branch_tally *tally);

#endif

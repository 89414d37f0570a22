// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/branch_tally.h>

/* Enough work to be worth a thread. */
#define GROUPS_AT_ONCE 1024

static bool count_group(const struct branch_group *group)
{
	struct event *event = group->event;
	u32 rows[TABLE_BATCH];

	if (!table_get_batch(&event->branches, group->keys, group->count, rows))
		return false;
	for (size_t i = 0; i < group->count; i++) {
		event->branches.items[rows[i]].count++;
		event->branches.items[rows[i]].mispredictions += group->missed >> i & 1;
	}
	return true;
}

static void count_full(void *argument)
{
	struct branch_tally *tally = argument;
	const branch_groups full = tally->full;

	vector_for_each(group, &full)
		if (!count_group(group))
			tally->failed = true;
}

/* False if memory ran out for an earlier lot. */
static bool swap(struct branch_tally *tally)
{
	branch_groups counted = tally->full;

	task_wait(&tally->task);
	tally->full = tally->filling;
	tally->filling = counted;
	tally->filling.count = 0;
	return !tally->failed;
}

struct branch_group *branch_tally_group(struct branch_tally *tally, struct event *event)
{
	if (tally->filling.count == GROUPS_AT_ONCE) {
		if (!swap(tally))
			return NULL;
		if (!task_start(&tally->task, count_full, tally))
			count_full(tally);
	}
	if (!vector_reserve(&tally->filling, GROUPS_AT_ONCE))
		return NULL;

	struct branch_group *group = &tally->filling.items[tally->filling.count++];

	group->event = event;
	group->count = group->missed = 0;
	return group;
}

struct error *branch_tally_finish(struct branch_tally *tally)
{
	if (swap(tally))
		count_full(tally);
	return tally->failed ? &error_no_memory : NULL;
}

void branch_tally_deinit(struct branch_tally *tally)
{
	task_wait(&tally->task);
	vector_deinit(&tally->filling);
	vector_deinit(&tally->full);
}

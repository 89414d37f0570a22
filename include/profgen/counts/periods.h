/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The periods of the samples behind each row of branches and of contexts. While all the samples of
 * an event have one period they follow from the counts, and take no room. Once they vary, each
 * table has a vector beside it, with an item for each row.
 */
#ifndef PROFGEN_PERIODS_H
#define PROFGEN_PERIODS_H

#include <profgen/counts/counts.h>

/* Call before adding rows for samples of @period. */
void periods_expect(struct event *event, u64 period);

/* The same for samples whose periods vary. */
void periods_spell_out(struct event *event);

/* Goes back to weighing all the samples of @event alike. */
void periods_ignore(struct event *event);

/* Sets the period of an event that was read from a file, by its samples. */
void periods_recover(struct event *event);

/* Whether the table shows more than one period. */
bool periods_of_samples_vary(const sample_table *samples);

/* Whether the vectors hold anything. */
static inline bool periods_are_spelt_out(const struct event *event)
{
	return event->branch_periods.count || event->context_periods.count;
}

static inline struct branch_weight periods_of_branch(const struct event *event,
						     const struct branch_count *row)
{
	if (event->periods_vary)
		return event->branch_periods.items[row - event->branches.items];
	return (struct branch_weight){ saturating_multiply(row->count, event->period),
				       saturating_multiply(row->mispredictions, event->period) };
}

static inline u64 periods_of_context(const struct event *event, const struct context_count *row)
{
	return event->periods_vary ? event->context_periods.items[row - event->contexts.items] :
				     saturating_multiply(row->count, event->period);
}

/* Call these two whenever a row is counted, which may be the table's newest. */
static inline void periods_add_to_branch(struct event *event, const struct branch_count *row,
					 struct branch_weight periods)
{
	size_t index = row - event->branches.items;

	if (!event->periods_vary)
		return;
	if (index >= event->branch_periods.count) {
		vector_push(&event->branch_periods, periods);
		return;
	}
	accumulate(&event->branch_periods.items[index].all, periods.all);
	accumulate(&event->branch_periods.items[index].mispredicted, periods.mispredicted);
}

static inline void periods_add_to_context(struct event *event, const struct context_count *row,
					  u64 periods)
{
	size_t index = row - event->contexts.items;

	if (!event->periods_vary)
		return;
	if (index >= event->context_periods.count) {
		vector_push(&event->context_periods, periods);
		return;
	}
	accumulate(&event->context_periods.items[index], periods);
}

#endif

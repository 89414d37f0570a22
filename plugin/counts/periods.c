// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/counts/periods.h>

void periods_spell_out(struct event *event)
{
	if (event->periods_vary)
		return;
	table_for_each(row, &event->branches)
		vector_push(&event->branch_periods, periods_of_branch(event, row));
	table_for_each(row, &event->contexts)
		vector_push(&event->context_periods, periods_of_context(event, row));
	event->periods_vary = true;
}

void periods_expect(struct event *event, u64 period)
{
	if (!event->has_period)
		event->period = period;
	event->has_period = true;
	if (period != event->period)
		periods_spell_out(event);
}

void periods_ignore(struct event *event)
{
	vector_deinit(&event->branch_periods);
	vector_deinit(&event->context_periods);
	event->periods_vary = false;
	event->periods_ignored = true;
}

bool periods_of_samples_vary(const sample_table *samples)
{
	const struct sample_count *first = samples->items;

	table_for_each(row, samples)
		if (row->period % row->samples ||
		    row->period / row->samples != first->period / first->samples)
			return true;
	return false;
}

/* A file lists no periods for branches if they are all alike, or if it has version 1. */
void periods_recover(struct event *event)
{
	u64 periods = 0;

	if (!event->counted)
		return;
	table_for_each(row, &event->samples)
		accumulate(&periods, row->period);
	event->period = periods / event->counted;
	event->has_period = true;
	if (!event->branches.count && !event->contexts.count)
		event->periods_vary = periods_of_samples_vary(&event->samples);
}

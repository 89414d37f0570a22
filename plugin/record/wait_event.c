// SPDX-License-Identifier: GPL-2.0-only
#include "wait_event.h"

void wait_event_deinit(struct wait_event *event)
{
	vector_for_each(change, &event->unsorted)
		free(change->sample);
	table_for_each(thread, &event->threads)
		free(thread->sample);
	vector_deinit(&event->unsorted);
	table_deinit(&event->threads);
}

static void set_word(struct perf_event_header *sample, size_t index, u64 word)
{
	if ((index + 2) * sizeof(word) <= sample->size)
		memcpy(sample + 1 + index, &word, sizeof(word));
}

static void set_time(const struct wait_event *event, struct perf_event_header *sample, u64 time)
{
	set_word(sample, sample_field_index(event->sample_type, PERF_SAMPLE_TIME), time);
}

/* The sample takes the time of the wait's end, as a reader has sorted all before that already. */
static void end_wait(struct wait_event *event, struct waiting_thread *thread, u64 end,
		     struct buffer *records)
{
	struct perf_event_header *sample __free = take(thread->sample);
	u64 type = event->sample_type, start = sample ? perf_record_time(sample, type) : end;
	/* The period follows these, and every field that ends other records. */
	u64 before_period = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | SAMPLE_ID_FIELDS;

	if (start >= end)
		return;
	set_time(event, sample, end);
	set_word(sample, __builtin_popcountll(type & before_period), end - start);
	buffer_add(records, sample, sample->size);
	event->samples++;
	accumulate(&event->nanoseconds, end - start);
}

static int time_order(const void *left, const void *right)
{
	const struct thread_switch *a = left, *b = right;

	return compare(a->time, b->time)	     ?:
		       compare(a->is_out, b->is_out) ?:
						       compare(!!a->sample, !!b->sample);
}

static void settle(struct wait_event *event, u64 until, struct buffer *records)
{
	vector_sort(&event->unsorted, time_order);
	vector_for_each(change, &event->unsorted) {
		if (change->time > until)
			break;

		struct waiting_thread *thread =
			table_get(&event->threads, &(u64){ change->thread });

		if (!change->is_out) {
			end_wait(event, thread, change->time, records);
			thread->sample = change->sample;
		} else if (thread->sample) {
			set_time(event, thread->sample, change->time);
		}
	}
	vector_filter(&event->unsorted, change, change->time > until);
}

bool wait_event_take(struct wait_event *event, struct opened_events *opened,
		     const struct perf_event_header *record, struct buffer *records)
{
	if (record->type == RECORD_FINISHED_ROUND) {
		settle(event, event->settled, records);
		event->settled = event->newest;
	}
	if (record->type >= RECORD_ATTR || !opened->all.count)
		return false;

	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const struct opened_event *of = is_sample ? opened_event_of_sample(opened, record) : NULL;
	bool leaves = of && opened_event_is_software(of, PERF_COUNT_SW_CONTEXT_SWITCHES);
	u64 type = opened->all.items->attr.sample_type;
	/* A switch record has nothing before its IDs. */
	size_t ids = is_sample ? sample_field_index(type, PERF_SAMPLE_TID) : 0;
	struct thread_switch change = { perf_record_time(record, type),
					.thread = perf_record_word(record, ids) >> 32,
					.is_out = !is_sample &&
						  record->misc & PERF_RECORD_MISC_SWITCH_OUT };

	event->newest = max(event->newest, change.time);
	if (leaves) {
		event->sample_type = of->attr.sample_type;
		change.sample = memcpy(memory_malloc(record->size), record, record->size);
	}
	/* Any sample shows that the thread is back, should the kernel have lost its switch record.
	 */
	if (is_sample || record->type == PERF_RECORD_SWITCH)
		vector_push(&event->unsorted, change);
	return leaves || record->type == PERF_RECORD_SWITCH;
}

void wait_event_finish(struct wait_event *event, u64 end, struct buffer *records)
{
	settle(event, UINT64_MAX, records);
	table_for_each(thread, &event->threads)
		end_wait(event, thread, max(end, event->newest), records);
}

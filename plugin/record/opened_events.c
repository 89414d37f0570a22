// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/perfdata/recording_facts.h>

#include "opened_events.h"

static struct opened_event *event_of(struct opened_events *events, u64 id)
{
	struct event_id wanted = { .key.id = id };
	const struct event_id *row = table_find(&events->ids, &wanted.key);

	return row ? &events->all.items[row->event] : NULL;
}

static void add_event(struct opened_events *events, struct cursor body)
{
	struct cursor attr = perf_record_take_attr(&body);
	struct opened_event event = {};

	if (attr.failed)
		return;
	memcpy(&event.attr, attr.at, min(cursor_left(&attr), sizeof(event.attr)));
	vector_push(&events->all, event);
	while (cursor_left(&body) >= sizeof(u64)) {
		struct event_id wanted = { .key.id = cursor_integer(&body, sizeof(u64)) };
		struct event_id *row = table_get(&events->ids, &wanted.key);

		row->event = events->all.count - 1;
	}
}

static void name_event(struct opened_events *events, struct cursor body)
{
	u64 update = cursor_integer(&body, sizeof(u64));
	struct opened_event *event = event_of(events, cursor_integer(&body, sizeof(u64)));

	if (update != UPDATE_NAME || !event)
		return;
	event->name = string_pool_add(&events->names, cursor_string(&body));
}

void opened_events_read(struct opened_events *events, int stream)
{
	const struct recording recording = recording_at(stream);
	recorded_id_vector ids __vector = {};

	recording_for_each_early_record(walk, &recording) {
		if (walk.head.header.type == RECORD_ATTR)
			add_event(events, record_walk_body(&walk));
		else if (walk.head.header.type == RECORD_EVENT_UPDATE)
			name_event(events, record_walk_body(&walk));
	}
	recording_read_ids(&recording, &ids);
	vector_for_each(id, &ids) {
		struct opened_event *event = event_of(events, id->id);

		if (event && id->cpu < CPU_SETSIZE)
			CPU_SET(id->cpu, &event->cpus);
	}
}

void opened_events_add(struct opened_events *events, const struct perf_event_header *record)
{
	if (record->type == RECORD_ATTR)
		add_event(events, perf_record_body(record));
	else if (record->type == RECORD_EVENT_UPDATE)
		name_event(events, perf_record_body(record));
}

/* perf puts the ID at the same place for all events. */
struct opened_event *opened_event_of_sample(struct opened_events *events,
					    const struct perf_event_header *sample)
{
	if (events->all.count < 2)
		return events->all.items;

	u64 type = events->all.items[0].attr.sample_type;
	u64 field = type & PERF_SAMPLE_IDENTIFIER ?: PERF_SAMPLE_ID;

	return event_of(events, perf_record_word(sample, sample_field_index(type, field)));
}

void opened_events_deinit(struct opened_events *events)
{
	vector_deinit(&events->all);
	table_deinit(&events->ids);
	string_pool_deinit(&events->names);
}

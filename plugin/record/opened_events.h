/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that `perf record` did open, and on which CPUs, as the start of its stream tells. */
#ifndef PROFGEN_OPENED_EVENTS_H
#define PROFGEN_OPENED_EVENTS_H

#include <sched.h>

#include <profgen/base/string_pool.h>
#include <profgen/perfdata/perf_record.h>

struct opened_event {
	const char *name; /* NULL if the stream gives none */
	struct perf_event_attr attr;
	u64 samples;	/* for the owner to count */
	cpu_set_t cpus; /* empty if it is bound to none, or the stream does not say */
};

/* An event has an ID for each CPU. */
struct event_id {
	struct {
		u64 id;
	} key;
	size_t event;
};

/* Starts zeroed. */
struct opened_events {
	VECTOR(struct opened_event) all;
	TABLE(struct event_id) ids;
	struct string_pool names;
};

/* @stream is a file that holds one. */
void opened_events_read(struct opened_events *events, int stream);

/* Or give it each record of a stream. It passes over those that describe no event. */
void opened_events_add(struct opened_events *events, const struct perf_event_header *record);

/* The event that a sample is of, or NULL. */
struct opened_event *opened_event_of_sample(struct opened_events *events,
					    const struct perf_event_header *sample);

static inline bool opened_event_is_software(const struct opened_event *event, u64 config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

void opened_events_deinit(struct opened_events *events);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that `perf record` did open, and on which CPUs, as the start of its stream tells. */
#ifndef PROFGEN_OPENED_EVENTS_H
#define PROFGEN_OPENED_EVENTS_H

#include <sched.h>

#include <profgen/base/string_pool.h>

struct opened_event {
	const char *name; /* NULL if the stream gives none */
	u32 type;	  /* with the next two, as in struct perf_event_attr */
	u64 config, period;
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

/* @stream is a file that holds one. False when memory runs out. */
__must_check bool opened_events_read(struct opened_events *events, int stream);
void opened_events_deinit(struct opened_events *events);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The waits of `record --off-cpu`. perf takes a sample whenever a thread leaves the CPU, and writes
 * a switch record when it comes back. This holds each such sample until then, and makes the time
 * between the two its period.
 */
#ifndef PROFGEN_WAIT_EVENT_H
#define PROFGEN_WAIT_EVENT_H

#include <profgen/base/buffer.h>

#include "opened_events.h"

/* A thread leaves the CPU, or is seen on it. */
struct thread_switch {
	u64 time;
	u32 thread;
	bool is_out; /* the switch itself, which follows the sample by the time that it took */
	struct perf_event_header *sample; /* a copy, if it leaves; else NULL */
};

struct waiting_thread {
	u64 key;			  /* its ID */
	struct perf_event_header *sample; /* NULL while it runs */
};

/* Starts zeroed. */
struct wait_event {
	VECTOR(struct thread_switch) unsorted; /* each CPU's records come in a run of their own */
	TABLE(struct waiting_thread) threads;
	u64 sample_type;
	u64 newest;  /* the latest time in perf's records so far */
	u64 settled; /* and at the end of its last round: no earlier record is still to come */
	u64 samples, nanoseconds;
};

void wait_event_deinit(struct wait_event *event);

/*
 * Give it each of perf's records. It adds the samples that must come first to @records, and returns
 * whether it has taken @record, which is then not to be passed on.
 */
bool wait_event_take(struct wait_event *event, struct opened_events *opened,
		     const struct perf_event_header *record, struct buffer *records);

/* Adds all the samples that are left. The waits that are not over end at the time @end. */
void wait_event_finish(struct wait_event *event, u64 end, struct buffer *records);

#endif

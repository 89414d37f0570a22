/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver's side of run-ahead. It turns the tracer's bursts into the samples of one more event,
 * each with a long branch stack, and fits them into perf's stream.
 */
#ifndef PROFGEN_BURST_EVENT_H
#define PROFGEN_BURST_EVENT_H

#include "../opened_events.h"
#include "tracer.h"

#define BURST_EVENT_NAME "run-ahead:u"

/* Starts zeroed. */
struct burst_event {
	bool is_on;
	int channel; /* the tracer's, not owned; -1 after its last message */
	const struct record_settings *settings;
	struct perf_event_attr attr;
	struct buffer waiting; /* samples, in the order of time */
	u64 newest;	       /* the latest time in perf's records so far */
	u64 settled;	       /* and at the end of its last round */
	u64 samples, branches;
	bool has_account;
	struct burst_account account;
};

/* Has the tracer begin. A failure says why it cannot. */
__must_check struct error *burst_event_start(struct burst_event *event,
					     const struct record_settings *settings, int channel,
					     pid_t command);
void burst_event_deinit(struct burst_event *event);

/* Adds the records that declare the event, in a form that fits beside perf's @first. */
void burst_event_declare(struct burst_event *event, const struct perf_event_attr *first,
			 struct buffer *records);

/* Takes the bursts that have come. With @to_the_end, it stops the tracer and takes its account. */
void burst_event_receive(struct burst_event *event, bool to_the_end);

/*
 * Give it each of perf's records before that is passed on. It adds the samples that must come
 * first; for NULL, all that are left.
 */
void burst_event_keep_up(struct burst_event *event, const struct perf_event_header *record,
			 struct buffer *records);

/* Adds the lines of the closing account. */
void burst_event_describe(const struct burst_event *event, bool verbose, struct buffer *out);

/* Warns if the bursts lack a part of the run. */
void burst_event_warn(const struct burst_event *event);

#endif

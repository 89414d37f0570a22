/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A condition on a tracepoint's fields, in the kernel's filter language. We do not use
 * libtraceevent's: it crashes on malformed text, accepts unknown fields, and compares signed fields
 * as unsigned.
 */
#ifndef PROFGEN_TRACE_FILTER_H
#define PROFGEN_TRACE_FILTER_H

#include <profgen/base/buffer.h>
#include <profgen/base/string_pool.h>
#include <profgen/perfdata/tracing_data.h>

struct trace_filter {
	VECTOR(struct filter_step) steps; /* in postfix order; none match everything */
	struct string_pool strings;
	struct buffer scratch;
};

/* With no @event, checks only the syntax. Needs trace_filter_deinit() even on failure. */
__must_check struct error *trace_filter_init(struct trace_filter *filter, const char *text,
					     struct tep_event *event);
void trace_filter_deinit(struct trace_filter *filter);

/* A comparison with a field that the payload lacks is false. */
bool trace_filter_matches(struct trace_filter *filter, struct cursor payload);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts the samples of a tracepoint that match a filter, weighed by a field if one is named. */
#ifndef PROFGEN_SELECTOR_H
#define PROFGEN_SELECTOR_H

#include <profgen/collect/sample.h>
#include <profgen/counts/counts.h>
#include <profgen/perfdata/trace_filter.h>

struct selector {
	struct selection *selection;
	struct trace_filter filter;
	struct trace_field field;
};

/* Serves @selection, which is of @event. Needs selector_deinit() even on failure. */
__must_check struct error *selector_init(struct selector *selector, struct selection *selection,
					 const struct event *event,
					 const struct tracing_data *tracing);
void selector_deinit(struct selector *selector);

void selector_count(struct selector *selector, const struct sample *sample,
		    const struct sample_key *key);

#endif

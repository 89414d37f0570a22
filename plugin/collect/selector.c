// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/selector.h>

struct error *selector_init(struct selector *selector, struct selection *selection,
			    const struct event *event, const struct tracing_data *tracing)
{
	struct tep_event *format = tracing_data_event(tracing, event->config);
	struct error *err;

	*selector = (struct selector){ .selection = selection };
	if (event->type != PERF_TYPE_TRACEPOINT)
		return error_failure(
			"%s is not a tracepoint, so it has no fields for %s%s; choose a tracepoint with --perf-event%s",
			event->name, selection->field ? "--weight=" : "--filter",
			selection->field ?: "",
			selection->field ? ", or weigh by period or samples" : "");
	if (!format)
		return error_failure(
			"the format of %s cannot be found in the recording; to read a pipe, use perf profgen rather than perf script",
			event->name);
	if (selection->filter &&
	    (err = trace_filter_init(&selector->filter, selection->filter, format)))
		return err;
	if (selection->field &&
	    (err = trace_field_find(format, selection->field, &selector->field)))
		return err;
	return selector->field.is_text ?
		       error_usage("--weight needs a number, but %s is text", selection->field) :
		       NULL;
}

void selector_deinit(struct selector *selector)
{
	trace_filter_deinit(&selector->filter);
}

void selector_count(struct selector *selector, const struct sample *sample,
		    const struct sample_key *key)
{
	struct selection *selection = selector->selection;
	struct cursor payload = cursor_over(sample->payload, sample->payload_size);
	u64 weight = sample->period;

	if (!trace_filter_matches(&selector->filter, payload)) {
		selection->unmatched++;
	} else if (selection->field && (!trace_field_number(&selector->field, payload, &weight) ||
					(selector->field.is_signed && (s64)weight < 0))) {
		selection->weightless++;
	} else {
		sample_table_add(&selection->samples, key, 1, weight);
	}
}

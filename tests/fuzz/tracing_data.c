// SPDX-License-Identifier: GPL-2.0-only
/* Parts: a filter, the name of a field, a sample's payload, a tracepoint's ID, and tracing data. */
#include <profgen/perfdata/trace_filter.h>

#include "fuzz.h"

/* Returns whether it matches, or -1 if it is refused. */
static int try_filter(const char *text, struct tep_event *event, struct cursor payload)
{
	struct trace_filter filter __cleanup(trace_filter_deinit);

	if (!succeeded(trace_filter_init(&filter, text, event)))
		return -1;
	return event && trace_filter_matches(&filter, payload);
}

static void try_field(const char *name, struct tep_event *event, struct cursor payload)
{
	struct trace_field field;
	struct cursor text;
	u64 number;

	if (!succeeded(trace_field_find(event, name, &field)))
		return;
	if (!field.is_text)
		trace_field_number(&field, payload, &number);
	else if (trace_field_text(&field, payload, &text))
		require(payload.at <= text.at && text.at <= text.end && text.end <= payload.end);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct parts in __parts = parts_split(data, size);
	struct tracing_data tracing __cleanup(tracing_data_deinit) = {};
	char *filter __free = part_text(in.part[0]), *field __free = part_text(in.part[1]);
	struct cursor payload = in.part[2];
	struct buffer negated __buffer = {};
	bool well_formed = try_filter(filter, NULL, payload) >= 0;

	if (!succeeded(tracing_data_parse(&tracing, in.part[4])))
		return 0;

	struct tep_event *event = tracing_data_event(&tracing, cursor_integer(&in.part[3], 4));

	if (!event)
		return 0;
	try_field(field, event, payload);

	int matches = try_filter(filter, event, payload);

	if (matches < 0)
		return 0;
	buffer_printf(&negated, "!(%s)", filter);
	require(well_formed && try_filter(buffer_text(&negated), event, payload) != matches);
	return 0;
}

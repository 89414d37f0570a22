/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of a recording's tracepoints, which perf keeps to itself. Zeroed, it has none. */
#ifndef PROFGEN_TRACING_DATA_H
#define PROFGEN_TRACING_DATA_H

#include <profgen/base/cursor.h>
#include <profgen/base/error.h>

struct tep_handle;
struct tep_event;
struct tep_format_field;

struct tracing_data {
	struct tep_handle *formats;
};

/* Reads the bytes that perf stores as tracing data. Needs tracing_data_deinit() in any case. */
__must_check struct error *tracing_data_parse(struct tracing_data *tracing, struct cursor bytes);
void tracing_data_deinit(struct tracing_data *tracing);

/* The format of the tracepoint with this ID, or NULL. */
struct tep_event *tracing_data_event(const struct tracing_data *tracing, u64 id);

/* A field of a tracepoint's payload. It lasts as long as the tracing data. */
struct trace_field {
	struct tep_format_field *format;
	bool is_text, is_signed;
};

/* Fails, listing the fields that there are, unless @name is one that holds a number or text. */
__must_check struct error *trace_field_find(struct tep_event *event, const char *name,
					    struct trace_field *field);

/* Each is false if the payload is too short for the field. A signed number is sign-extended. */
bool trace_field_number(const struct trace_field *field, struct cursor payload, u64 *number);
bool trace_field_text(const struct trace_field *field, struct cursor payload, struct cursor *text);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The formats of a recording's tracepoints, which perf keeps to itself. Zeroed, it has none. We
 * read them ourselves, as libtraceevent crashes on malformed ones.
 */
#ifndef PROFGEN_TRACING_DATA_H
#define PROFGEN_TRACING_DATA_H

#include <profgen/cursor.h>
#include <profgen/error.h>
#include <profgen/string_pool.h>

struct tracepoint {
	u32 id;
	bool big_endian;
	const char *system, *name;
	const char *fields; /* as the kernel lists them */
};

struct tracing_data {
	VECTOR(struct tracepoint) tracepoints;
	struct string_pool strings;
};

/* Reads the bytes that perf stores as tracing data. Needs tracing_data_deinit() in any case. */
__must_check struct error *tracing_data_parse(struct tracing_data *tracing, struct cursor bytes);
void tracing_data_deinit(struct tracing_data *tracing);

/* The format of the tracepoint with this ID, or NULL. */
const struct tracepoint *tracing_data_event(const struct tracing_data *tracing, u64 id);

/* A field of a tracepoint's payload. */
struct trace_field {
	u32 offset, size;
	bool big_endian, is_text, is_signed;
	bool is_dynamic;  /* it only tells where its text is */
	bool is_relative; /* and that counts from the field's end */
};

/* Fails, listing the fields that there are, unless @name is one that holds a number or text. */
__must_check struct error *trace_field_find(const struct tracepoint *event, const char *name,
					    struct trace_field *field);

/* Each is false if the payload is too short for the field. A signed number is sign-extended. */
bool trace_field_number(const struct trace_field *field, struct cursor payload, u64 *number);
bool trace_field_text(const struct trace_field *field, struct cursor payload, struct cursor *text);

#endif

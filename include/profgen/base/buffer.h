/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bytes on their way out. A zeroed buffer keeps them all in memory; one with a sink passes them on
 * as it fills. The sink's first failure sticks and later bytes are dropped, so a writer checks only
 * once, at the end.
 */
#ifndef PROFGEN_BUFFER_H
#define PROFGEN_BUFFER_H

#include <stdarg.h>

#include <profgen/base/error.h>
#include <profgen/base/vector.h>

struct buffer {
	VECTOR(char) bytes;
	bool has_sink;
	int sink;    /* a descriptor, not owned */
	u64 flushed; /* bytes that the sink has taken */
	int failure; /* the sink's errno value */
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_decimal(struct buffer *buffer, u64 value);
void buffer_add_repeated(struct buffer *buffer, char byte, size_t count);
__printf(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
__printf(2, 0) void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

/* Little-endian, in @size bytes. */
void buffer_add_integer(struct buffer *buffer, u64 value, size_t size);
void buffer_add_uleb(struct buffer *buffer, u64 value);

/* Adds what @other, a buffer in memory, holds. */
void buffer_append(struct buffer *buffer, const struct buffer *other);

/* Adds untrusted text. Control characters and bytes that are not UTF-8 become \xNN. */
void buffer_add_printable(struct buffer *buffer, const char *text);

/* The contents of a buffer in memory as a string, until the next write. */
const char *buffer_text(struct buffer *buffer);

/* Hands what is left to the sink, and reports the first failure. */
__must_check struct error *buffer_finish(struct buffer *buffer);

void buffer_deinit(struct buffer *buffer);

#define __buffer __cleanup(buffer_deinit)

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

#endif

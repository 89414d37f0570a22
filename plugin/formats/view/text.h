/* SPDX-License-Identifier: GPL-2.0-only */
/* Text for people to read. All that is passed in is untrusted, and is made printable on its way. */
#ifndef PROFGEN_TEXT_H
#define PROFGEN_TEXT_H

#include <profgen/base/buffer.h>

/* As buffer_add_printable(). The caller frees it. */
char *text_printable(const char *text);

/* Adds @text as it is, but each byte of @special as the string of that index in @escapes. */
void text_escape(struct buffer *out, const char *text, const char *special,
		 const char *const *escapes);

/* It would escape a line break in @format too, so text_put() is there to end the line. */
__printf(2, 3) void text_printf(struct buffer *out, const char *format, ...);
#define text_put(out, ...) (text_printf(out, __VA_ARGS__), buffer_add_string(out, "\n"))

bool unit_is_time(const char *unit);

/* @cost with its unit, not yet printable. Times are in ms or s. The caller frees it. */
char *text_of_cost(u64 cost, const char *unit);

/*
 * A function's @name, not yet printable. Unless @full, long template arguments become "<...>". The
 * caller frees it.
 */
char *text_of_name(const char *name, bool full);

/* Adds at most @letters characters. A qualified name loses its start to @ellipsis. */
void text_add_name(struct buffer *out, const char *untrusted, size_t letters, const char *ellipsis);

/* The columns that @text takes on a terminal. */
size_t text_width(const char *text);

/* Adds @text, padded or cut to @width. */
void text_line_cell(struct buffer *line, const char *text, size_t width);

/* Adds a function's @name and then @tail, so that the line fits @width unless that is 0. */
void text_line_name(struct buffer *line, const char *name, const char *tail, size_t width);

/* Moves @line to @out with a newline, cut to @width unless that is 0. */
void text_line_end(struct buffer *line, size_t width, struct buffer *out);

#endif

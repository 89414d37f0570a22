/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines of columns for a terminal. Names are escaped, and widths are those of the screen. */
#ifndef PROFGEN_TEXT_LINE_H
#define PROFGEN_TEXT_LINE_H

#include <profgen/base/buffer.h>

/* The width that text_line_cell() needs for @text. */
size_t text_width(const char *text);

/* Adds untrusted @text, padded or cut to @width. */
void text_line_cell(struct buffer *line, const char *text, size_t width);

/* Adds a function's untrusted @name and then @tail, so that the line fits @width unless that is 0.
 */
void text_line_name(struct buffer *line, const char *name, const char *tail, size_t width);

/* Moves @line to @out with a newline, cut to @width unless that is 0. */
void text_line_end(struct buffer *line, size_t width, struct buffer *out);

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include "text_line.h"
#include "cost_text.h"

#define ELLIPSIS "..."

/* Of the character that starts with @byte. perf sets no locale, so wcwidth() cannot be asked. */
static size_t byte_width(u8 byte)
{
	if ((byte & 0xc0) == 0x80)
		return 0;
	/* From U+3000 up, most are wide; to take all for wide only cuts a line early. */
	return byte >= 0xe3 ? 2 : 1;
}

static size_t width_from(const struct buffer *line, size_t start)
{
	size_t width = 0;

	for (size_t i = start; i < line->bytes.count; i++)
		width += byte_width(line->bytes.items[i]);
	return width;
}

static void cut(struct buffer *line, size_t start, size_t limit)
{
	size_t width = strlen(ELLIPSIS), end = start;

	if (width_from(line, start) <= limit)
		return;
	while ((width += byte_width(line->bytes.items[end])) <= limit)
		end++;
	line->bytes.count = end;
	buffer_add(line, ELLIPSIS, min(limit, strlen(ELLIPSIS)));
}

size_t text_width(const char *text)
{
	struct buffer shown __buffer = {};

	buffer_add_printable(&shown, text);
	return width_from(&shown, 0);
}

void text_line_cell(struct buffer *line, const char *text, size_t width)
{
	size_t start = line->bytes.count;

	buffer_add_printable(line, text);
	cut(line, start, width);
	buffer_add_repeated(line, ' ', width - min(width, width_from(line, start)));
}

void text_line_name(struct buffer *line, const char *name, const char *tail, size_t width)
{
	struct buffer shown __buffer = {};
	size_t used = width ? width_from(line, 0) + strlen(tail) : 0;

	buffer_add_printable(&shown, name);
	name_text_add(line, buffer_text(&shown), width > used ? width - used : SIZE_MAX, ELLIPSIS);
	buffer_add_string(line, tail);
}

void text_line_end(struct buffer *line, size_t width, struct buffer *out)
{
	while (line->bytes.count && *vector_last(&line->bytes) == ' ')
		line->bytes.count--;
	if (width)
		cut(line, 0, width);
	buffer_append(out, line);
	buffer_add_string(out, "\n");
	line->bytes.count = 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/path.h>

#include "text.h"

#define ELLIPSIS "..."
/* Arguments up to this long, as in vector<int>, say much in little room. */
#define SHORT_ARGUMENTS 16
#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)

char *text_printable(const char *text)
{
	struct buffer shown = {};

	buffer_add_printable(&shown, text);
	buffer_text(&shown);
	return shown.bytes.items;
}

void text_escape(struct buffer *out, const char *text, const char *special,
		 const char *const *escapes)
{
	while (*text) {
		size_t plain = strcspn(text, special);

		buffer_add(out, text, plain);
		text += plain;
		if (*text)
			buffer_add_string(out, escapes[strchr(special, *text++) - special]);
	}
}

void text_printf(struct buffer *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text __free = memory_vasprintf(format, arguments);

	va_end(arguments);
	buffer_add_printable(out, text);
}

bool unit_is_time(const char *unit)
{
	return !strcmp(unit, "nanoseconds");
}

char *text_of_cost(u64 cost, const char *unit)
{
	u64 step = (cost < SECOND ? MILLISECOND : SECOND) / 100;
	u64 hundredths = cost / step + (cost % step >= step / 2);

	if (!unit_is_time(unit))
		return path_format("%" PRIu64 " %s", cost, unit);
	return path_format("%" PRIu64 ".%02" PRIu64 " %s", hundredths / 100, hundredths % 100,
			   cost < SECOND ? "ms" : "s");
}

/* Whether the "<" at @at belongs to the name of an operator, such as "operator<<". */
static bool is_operator(const char *name, const char *at)
{
	const size_t length = strlen("operator");

	at -= at > name && at[-1] == '<';
	if ((size_t)(at - name) < length || !has_prefix(at -= length, "operator"))
		return false;
	return at == name || strchr(": &", at[-1]);
}

/* Rust's <T as Trait>::method names a type, and follows no name. */
static bool opens_arguments(const char *name, const char *at)
{
	if (at == name || is_operator(name, at) || has_prefix(at, "<impl "))
		return false;
	/* One colon, and not Rust's two, parts the names in a map of generated code. */
	if (at[-1] == ':')
		return at - 1 > name && at[-2] == ':';
	/* A space keeps the arguments of "operator<" apart from it. */
	return !strchr(" (<&*[", at[-1]) || (at[-1] == ' ' && at - 1 > name && at[-2] == '<');
}

/* The ">" that ends the arguments at @at, or the end of @name. */
static const char *arguments_end(const char *name, const char *at)
{
	size_t depth = 0, parentheses = 0;

	for (; *at; at++) {
		parentheses += *at == '(';
		parentheses -= parentheses && *at == ')';
		depth += !parentheses && *at == '<' && !is_operator(name, at);
		if (!parentheses && *at == '>' && at[-1] != '-' && !--depth)
			break;
	}
	return at;
}

char *text_of_name(const char *name, bool full)
{
	struct buffer out = {};
	const char *copied = name;

	for (const char *at = name; !full && (at = strchr(at, '<')); at++) {
		if (!opens_arguments(name, at))
			continue;

		const char *end = arguments_end(name, at);

		if (!*end)
			break;
		if (end - at - 1 > SHORT_ARGUMENTS) {
			buffer_add(&out, copied, at + 1 - copied);
			buffer_add_string(&out, ELLIPSIS);
			copied = end;
		}
		at = end;
	}
	buffer_add_string(&out, copied);
	buffer_text(&out);
	return out.bytes.items;
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

static size_t letters_in(const char *text)
{
	size_t letters = 0;

	for (; *text; text++)
		letters += starts_character(*text);
	return letters;
}

static const char *skip_letters(const char *text, size_t letters)
{
	for (; *text && (!starts_character(*text) || letters--); text++)
		continue;
	return text;
}

/* What follows the last "::" outside brackets. viewer/names.js does the same. */
static const char *last_part(const char *name)
{
	const char *part = name;
	size_t depth = 0;

	for (const char *at = name; *at; at++) {
		depth += !!strchr("<({[", *at);
		depth -= depth && strchr(">)}]", *at);
		if (!depth && has_prefix(at, "::"))
			part = at + 2;
	}
	return part;
}

void text_add_name(struct buffer *out, const char *untrusted, size_t letters, const char *ellipsis)
{
	char *name __free = text_printable(untrusted);
	size_t whole = letters_in(name), room = letters - min(letters, letters_in(ellipsis));
	const char *part = whole > letters ? last_part(name) : name;

	if (whole <= letters) {
		buffer_add_string(out, name);
	} else if (letters_in(part) <= room) {
		buffer_printf(out, "%s%s", ellipsis, skip_letters(name, whole - room));
	} else {
		buffer_add(out, part, skip_letters(part, room) - part);
		buffer_add_string(out, ellipsis);
	}
}

/* Of the character that starts with @byte. perf sets no locale, so wcwidth() cannot be asked. */
static size_t byte_width(u8 byte)
{
	if (!starts_character((char)byte))
		return 0;
	/* Most characters from U+3000 up are wide. A wrong guess only cuts a line early. */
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
	size_t used = width ? width_from(line, 0) + strlen(tail) : 0;

	text_add_name(line, name, width > used ? width - used : SIZE_MAX, ELLIPSIS);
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

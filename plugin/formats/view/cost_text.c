// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/path.h>

#include "cost_text.h"

#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)

bool unit_is_time(const char *unit)
{
	return !strcmp(unit, "nanoseconds");
}

void cost_text_add(struct buffer *out, u64 cost, const char *unit)
{
	if (unit_is_time(unit)) {
		u64 step = (cost < SECOND ? MILLISECOND : SECOND) / 100;
		u64 hundredths = cost / step + (cost % step >= step / 2);

		buffer_printf(out, "%" PRIu64 ".%02" PRIu64 " %s", hundredths / 100,
			      hundredths % 100, cost < SECOND ? "ms" : "s");
		return;
	}
	buffer_printf(out, "%" PRIu64 " ", cost);
	buffer_add_printable(out, unit);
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

/* After the last "::" that is in no brackets. viewer/names.js does the same. */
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

void name_text_add(struct buffer *out, const char *name, size_t letters, const char *ellipsis)
{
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

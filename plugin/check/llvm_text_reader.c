// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>

#include <profgen/base/path.h>

#include "profile_formats.h"

#define CHECKSUM "!CFGChecksum:"

struct text_reader {
	struct outline *outline;
	u64_vector open; /* the function at each depth */
};

static bool take_number(char **text, u64 *number)
{
	*text += strspn(*text, " ");
	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, text, 10);
	return !errno;
}

/* Cuts ":NUMBER" off the end of @text. */
static bool take_count(char *text, u64 *count)
{
	char *colon = strrchr(text, ':');

	if (!colon)
		return false;
	*colon++ = '\0';
	return take_number(&colon, count) && !*colon;
}

/* Undoes the \xNN of our writer, in place. */
static const char *unescape(char *name)
{
	char *out = name;

	for (const char *at = name; *at; at++) {
		bool escaped = has_prefix(at, "\\x") && isxdigit((unsigned char)at[2]) &&
			       isxdigit((unsigned char)at[3]);

		*out++ = (char)(escaped ? strtol((char[]){ at[2], at[3], '\0' }, NULL, 16) : *at);
		at += escaped ? 3 : 0;
	}
	*out = '\0';
	return name;
}

static u64 open_function(struct text_reader *reader, char *name)
{
	u64 guid = outline_guid(reader->outline, unescape(name));

	outline_function(reader->outline, guid, name);
	vector_push(&reader->open, guid);
	return guid;
}

/* NAME:TOTAL:HEAD, or the same with [CALLER:LINE @ NAME]. */
static bool read_head(struct text_reader *reader, char *line)
{
	u64 count;

	for (int i = 0; i < 2; i++)
		if (!take_count(line, &count))
			return false;
	if (*line == '[' && has_suffix(line, "]")) {
		line[strlen(line) - 1] = '\0';
		line++;
		for (char *next; (next = strstr(line, " @ "));)
			line = next + strlen(" @ ");
	}
	open_function(reader, line);
	return true;
}

/* A name may hold blanks and colons, but not a count and then a blank. */
static bool read_targets(struct text_reader *reader, struct outline_key key, u64 discriminator,
			 char *text)
{
	u64 count;

	for (char *name = text += strspn(text, " "), *colon; *name;) {
		if (!(colon = strchr(text, ':')))
			return false;
		text = colon + 1;
		if (!isdigit((unsigned char)*text) || !take_number(&text, &count) ||
		    !strchr(" ", *text))
			continue;
		*colon = '\0';
		key.callee = outline_guid(reader->outline, unescape(name));
		outline_add_call(reader->outline, key, discriminator);
		name = text += strspn(text, " ");
	}
	return true;
}

static bool read_metadata(struct text_reader *reader, char *line)
{
	struct outline_function *function =
		outline_function(reader->outline, *vector_last(&reader->open), NULL);

	if (!has_prefix(line, CHECKSUM))
		return true;
	line += strlen(CHECKSUM);
	reader->outline->by_probes = function->has_checksum = true;
	return take_number(&line, &function->checksum);
}

/* OFFSET[.DISCRIMINATOR]: and then COUNT [TARGET:COUNT...], or NAME:TOTAL of an inlined call. */
static bool read_body(struct text_reader *reader, char *line)
{
	struct outline_key key = { .function = *vector_last(&reader->open) };
	u64 count, discriminator = 0;

	if (!take_number(&line, &key.offset))
		return false;
	if (*line == '.')
		discriminator = strtoull(line + 1, &line, 10);
	if (*line++ != ':')
		return false;
	if (take_number(&line, &count)) {
		outline_add(reader->outline, key, count);
		return read_targets(reader, key, discriminator, line);
	}
	if (!take_count(line, &count))
		return false;
	key.callee = open_function(reader, line);
	outline_add_call(reader->outline, key, discriminator);
	return true;
}

static bool read_line(struct text_reader *reader, char *line)
{
	size_t depth = strspn(line, " "), length = strlen(line);

	while (length && isspace((unsigned char)line[length - 1]))
		line[--length] = '\0';
	if (length <= depth || line[depth] == '#')
		return true;
	if (depth > reader->open.count)
		return false;
	reader->open.count = depth;
	if (!depth)
		return read_head(reader, line);
	return (line[depth] == '!' ? read_metadata : read_body)(reader, line + depth);
}

struct error *llvm_text_read(struct outline *outline, struct cursor in)
{
	char *text __free = memory_strndup(in.at ? (const char *)in.at : "", cursor_left(&in));
	struct text_reader reader = { .outline = outline };
	char *rest = text + byte_order_mark_length(text);
	const char *ends = strchr(text, '\n') ? "\n" : "\r";
	size_t number = 0;
	bool sound = true;

	for (char *line; sound && (line = strsep(&rest, ends)); number++)
		sound = read_line(&reader, line);
	vector_deinit(&reader.open);
	if (sound)
		return NULL;
	return error_failure(
		"line %zu is not in the form of LLVM's text profiles, which indent with one space for each level; give what --format=extbinary, text or gcc wrote",
		number);
}

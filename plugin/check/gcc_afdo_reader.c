// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/profile_magic.h>

#include "profile_formats.h"

#define WORD 4
#define COUNT 8

struct afdo_reader {
	struct outline *outline;
	struct cursor in;
	u32 version;
	VECTOR(struct listed_name) names;
};

static u32 read_word(struct afdo_reader *reader)
{
	return cursor_integer(&reader->in, WORD);
}

static const char *read_string(struct afdo_reader *reader)
{
	u64 size = (u64)read_word(reader) * (reader->version == 1 ? WORD : 1);
	struct cursor text = cursor_slice(&reader->in, size);

	return cursor_string(&text);
}

/* The length that follows a tag is not needed. */
static void expect_section(struct afdo_reader *reader, u32 tag)
{
	if (read_word(reader) != tag)
		cursor_fail(&reader->in);
	read_word(reader);
}

static void skip_summary(struct afdo_reader *reader)
{
	struct cursor *in = &reader->in;

	cursor_bytes(in, WORD + 5 * COUNT);
	cursor_bytes(in, saturating_multiply(cursor_integer(in, COUNT), WORD + 2 * COUNT));
}

static void read_names(struct afdo_reader *reader)
{
	expect_section(reader, AFDO_NAMES);
	for (u32 files = reader->version >= 3 ? read_word(reader) : 0;
	     files-- && !reader->in.failed;)
		read_string(reader);
	for (u32 left = read_word(reader); left-- && !reader->in.failed;) {
		const char *text = read_string(reader);

		vector_push(&reader->names,
			    (struct listed_name){ outline_guid(reader->outline, text), text });
		if (reader->version >= 3)
			read_word(reader);
	}
}

static struct listed_name name_at(struct afdo_reader *reader, u64 index)
{
	if (index < reader->names.count)
		return reader->names.items[index];
	cursor_fail(&reader->in);
	return (struct listed_name){};
}

/* Returns its GUID. */
static u64 read_instance(struct afdo_reader *reader, int depth)
{
	struct cursor *in = &reader->in;
	struct listed_name name = name_at(reader, read_word(reader));
	u32 lines = read_word(reader), calls = read_word(reader);

	if (depth > MAX_INLINE_DEPTH)
		cursor_fail(in);
	outline_function(reader->outline, name.guid, name.text);
	while (lines-- && !in->failed) {
		u32 location = read_word(reader);
		struct outline_key key = { name.guid, location >> 16, NO_CALL };
		u32 targets = read_word(reader);
		u64 count = cursor_integer(in, COUNT);

		if ((u16)location != AFDO_FILLER)
			outline_add(reader->outline, key, count);
		while (targets-- && !in->failed) {
			read_word(reader);
			key.callee = name_at(reader, cursor_integer(in, COUNT)).guid;
			cursor_integer(in, COUNT);
			outline_add_call(reader->outline, key, (u16)location);
		}
	}
	while (calls-- && !in->failed) {
		u32 location = read_word(reader);
		struct outline_key key = { name.guid, location >> 16, NO_CALL };

		key.callee = read_instance(reader, depth + 1);
		outline_add_call(reader->outline, key, (u16)location);
	}
	return name.guid;
}

struct error *gcc_afdo_read(struct outline *outline, struct cursor in)
{
	struct afdo_reader reader = { .outline = outline, .in = in };

	outline->for_gcc = true;
	reader.version = read_word(&reader);
	read_word(&reader);
	if (!reader.in.failed && (!reader.version || reader.version > AFDO_NEWEST_VERSION))
		return error_failure(
			"it is a file of GCC's, but no AutoFDO profile of version 1 to %d; give what --format=gcc wrote",
			AFDO_NEWEST_VERSION);
	if (reader.version >= 3)
		skip_summary(&reader);
	read_names(&reader);
	expect_section(&reader, AFDO_FUNCTIONS);
	for (u32 left = read_word(&reader); left-- && !reader.in.failed;) {
		cursor_bytes(&reader.in, reader.version >= 3 ? 2 * COUNT : COUNT);
		read_instance(&reader, 0);
	}
	vector_deinit(&reader.names);
	return reader.in.failed ? profile_corrupt() : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/profile_magic.h>

#include "profile_formats.h"

struct extbinary_reader {
	struct outline *outline;
	struct cursor in; /* the section in hand */
	u64 flags;	  /* its flags */
	bool bracketed;
	VECTOR(struct listed_name) names;
	VECTOR(struct listed_name) contexts; /* the innermost function of each */
};

static struct listed_name read_name(struct extbinary_reader *reader, bool may_be_context)
{
	u64 index = cursor_uleb(&reader->in);
	bool is_context = may_be_context && reader->bracketed;

	if (index < (is_context ? reader->contexts.count : reader->names.count))
		return is_context ? reader->contexts.items[index] : reader->names.items[index];
	cursor_fail(&reader->in);
	return (struct listed_name){};
}

static void skip_location(struct cursor *in)
{
	cursor_uleb(in);
	cursor_uleb(in);
}

static void read_names(struct extbinary_reader *reader)
{
	struct cursor *in = &reader->in;

	for (u64 left = cursor_uleb(in); left-- && !in->failed;) {
		struct listed_name name = {};

		if (reader->flags & NAMES_HAVE_ONE_SIZE)
			name.guid = cursor_integer(in, sizeof(u64));
		else if (reader->flags & NAMES_ARE_HASHES)
			name.guid = cursor_uleb(in);
		else
			name.guid = outline_guid(reader->outline, name.text = cursor_string(in));
		vector_push(&reader->names, name);
	}
}

static void read_contexts(struct extbinary_reader *reader)
{
	struct cursor *in = &reader->in;

	for (u64 left = cursor_uleb(in); left-- && !in->failed;) {
		struct listed_name last = {};

		for (u64 frames = cursor_uleb(in); frames-- && !in->failed; skip_location(in))
			last = read_name(reader, false);
		vector_push(&reader->contexts, last);
	}
}

static void read_instance(struct extbinary_reader *reader, struct listed_name name, int depth)
{
	struct cursor *in = &reader->in;

	cursor_uleb(in); /* its total */
	if (depth > MAX_INLINE_DEPTH)
		cursor_fail(in);
	outline_function(reader->outline, name.guid, name.text);
	for (u64 lines = cursor_uleb(in); lines-- && !in->failed;) {
		struct outline_key key = { name.guid, cursor_uleb(in), NO_CALL };
		u64 discriminator = cursor_uleb(in);

		outline_add(reader->outline, key, cursor_uleb(in));
		for (u64 targets = cursor_uleb(in); targets-- && !in->failed; cursor_uleb(in)) {
			key.callee = read_name(reader, false).guid;
			outline_add_call(reader->outline, key, discriminator);
		}
	}
	for (u64 calls = cursor_uleb(in); calls-- && !in->failed;) {
		u64 offset = cursor_uleb(in), discriminator = cursor_uleb(in);
		struct listed_name callee = read_name(reader, false);

		outline_add_call(reader->outline,
				 (struct outline_key){ name.guid, offset, callee.guid },
				 discriminator);
		read_instance(reader, callee, depth + 1);
	}
}

static void read_metadata(struct extbinary_reader *reader, int depth)
{
	struct cursor *in = &reader->in;
	struct listed_name name = read_name(reader, !depth);
	struct outline_function *function = table_find(&reader->outline->functions, &name.guid);
	u64 checksum = reader->flags & METADATA_HAS_CHECKSUMS ? cursor_uleb(in) : 0;

	if (depth > MAX_INLINE_DEPTH)
		cursor_fail(in);
	if (function && reader->flags & METADATA_HAS_CHECKSUMS) {
		reader->outline->by_probes = function->has_checksum = true;
		function->checksum = checksum;
	}
	if (reader->flags & METADATA_HAS_ATTRIBUTES)
		cursor_uleb(in);
	for (u64 calls = reader->bracketed ? 0 : cursor_uleb(in); calls-- && !in->failed;) {
		skip_location(in);
		read_metadata(reader, depth + 1);
	}
}

static void read_section(struct extbinary_reader *reader, u64 type)
{
	if (type == SECTION_SUMMARY)
		reader->bracketed = reader->flags & SUMMARY_IS_BRACKETED;
	if (type == SECTION_NAMES)
		read_names(reader);
	if (type == SECTION_CONTEXTS && cursor_left(&reader->in))
		read_contexts(reader);
	while (type == SECTION_PROFILES && cursor_left(&reader->in)) {
		cursor_uleb(&reader->in); /* the head count */
		read_instance(reader, read_name(reader, true), 0);
	}
	while (type == SECTION_METADATA && cursor_left(&reader->in))
		read_metadata(reader, 0);
}

static struct error *read_sections(struct extbinary_reader *reader, struct cursor file,
				   struct cursor in)
{
	u64 version = cursor_uleb(&in), sections = cursor_integer(&in, sizeof(u64)), read = 0;

	if (!in.failed && version != EXTBINARY_VERSION)
		return error_failure(
			"its version is not the one that we write; convert it with llvm-profdata merge --sample --text");
	while (sections-- && !in.failed) {
		struct cursor rest = file;
		u64 type = cursor_integer(&in, sizeof(u64));

		reader->flags = cursor_integer(&in, sizeof(u64));
		cursor_bytes(&rest, cursor_integer(&in, sizeof(u64)));
		reader->in = cursor_slice(&rest, cursor_integer(&in, sizeof(u64)));
		/* Sections that overlap could be read over and over. */
		if ((read += cursor_left(&reader->in)) > cursor_left(&file))
			return profile_corrupt();
		if (reader->flags & SECTION_IS_COMPRESSED && type != SECTION_SYMBOLS &&
		    !reader->in.failed)
			return error_failure(
				"it is compressed; convert it with llvm-profdata merge --sample --text");
		read_section(reader, type);
		if (reader->in.failed)
			return profile_corrupt();
	}
	return in.failed ? profile_corrupt() : NULL;
}

struct error *llvm_extbinary_read(struct outline *outline, struct cursor file, struct cursor in)
{
	struct extbinary_reader reader = { .outline = outline };
	struct error *err = read_sections(&reader, file, in);

	vector_deinit(&reader.names);
	vector_deinit(&reader.contexts);
	return err;
}

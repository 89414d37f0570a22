// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <profgen/address/raw_reader.h>
#include <profgen/base/path.h>

#define MAX_LINE (1 << 20)
#define FRAME_SEPARATOR " @ "

struct raw_reader {
	FILE *file;
	const char *path;
	size_t number;
	u64 base;
	struct raw_profile *raw;
	raw_contexts *contexts;
	struct string_pool *names;
	char *line;
	const char *at; /* within the line; NULL at the end of the file */
};

static void skip_space(struct raw_reader *reader)
{
	while (isspace((unsigned char)*reader->at))
		reader->at++;
}

static struct error *complain(const struct raw_reader *reader, const char *expected)
{
	if (!reader->at)
		return error_failure(
			"%s ends where %s should follow; it is cut short, or a number of lines in it is too large",
			reader->path, expected);
	return error_failure(
		"%s:%zu: expected %s, as --skip-symbolization writes in plain ASCII, but found '%.*s'",
		reader->path, reader->number, expected,
		(int)min(strcspn(reader->line, "\r\n"), (size_t)60), reader->line);
}

/* Moves to the next line that is not blank. */
static struct error *next_line(struct raw_reader *reader)
{
	do {
		reader->at = fgets(reader->line, MAX_LINE + 2, reader->file);
		if (!reader->at)
			return ferror(reader->file) ?
				       error_failure("cannot read %s: %m", reader->path) :
				       NULL;
		if (!reader->number++)
			reader->at += byte_order_mark_length(reader->at);
		if (!strchr(reader->at, '\n') && !feof(reader->file))
			return error_failure(
				"%s:%zu: not plain text, or a line of over %d bytes; save it as ASCII or UTF-8",
				reader->path, reader->number, MAX_LINE);
		skip_space(reader);
	} while (!*reader->at);
	return NULL;
}

static bool accept_number(struct raw_reader *reader, int base, u64 *value)
{
	char *end;

	if (!reader->at || !isxdigit((unsigned char)*reader->at))
		return false;
	errno = 0;
	*value = strtoull(reader->at, &end, base);
	if (errno || end == reader->at)
		return false;
	reader->at = end;
	skip_space(reader);
	return true;
}

static bool accept_text(struct raw_reader *reader, const char *text)
{
	if (!has_prefix(reader->at, text))
		return false;
	reader->at += strlen(text);
	skip_space(reader);
	return true;
}

/* From the line in hand to the one after the table. The rows go to @table and to any @sum. */
static struct error *read_table(struct raw_reader *reader, raw_table *table, raw_table *sum,
				bool ranges)
{
	u64 base = reader->base, rows, from, to, count;
	struct error *err;

	if (!accept_number(reader, 10, &rows) || *reader->at)
		return complain(reader, ranges ? "the number of ranges" : "the number of branches");
	for (; rows; rows--) {
		if ((err = next_line(reader)))
			return err;
		if (!accept_number(reader, 16, &from) ||
		    !accept_text(reader, ranges ? "-" : "->") || !accept_number(reader, 16, &to) ||
		    !accept_text(reader, ":") || !accept_number(reader, 10, &count) || *reader->at)
			return complain(reader, ranges ? "a range, START-END:COUNT" :
							 "a branch, SOURCE->TARGET:COUNT");
		if (ranges && from + base > to + base)
			return complain(reader, "a range that does not run backwards");
		raw_table_add(table, from + base, to + base, count);
		if (sum)
			raw_table_add(sum, from + base, to + base, count);
	}
	return next_line(reader);
}

static struct error *read_flat(struct raw_reader *reader)
{
	struct raw_profile *raw = reader->raw;
	struct error *err = read_table(reader, &raw->ranges, NULL, true) ?:
				    read_table(reader, &raw->branches, NULL, false);

	return err || !reader->at ? err : complain(reader, "the end of the file");
}

static bool accept_location(struct raw_reader *reader, struct location *location)
{
	u64 offset, discriminator = 0;

	if (!accept_number(reader, 10, &offset) ||
	    (accept_text(reader, ".") && !accept_number(reader, 10, &discriminator)))
		return false;
	*location = (struct location){ offset, discriminator };
	return offset <= UINT32_MAX && discriminator <= UINT32_MAX;
}

/* The frame that ends at @end: 0xADDRESS, CALLER:LINE, or the name of the function that ran. */
static struct error *read_frame(struct raw_reader *reader, const char *end, bool innermost,
				struct context_frame *frame)
{
	const char *start = reader->at,
		   *name_end = innermost ? end : memrchr(start, ':', end - start);
	bool is_address = has_prefix(start, "0x"), sound = name_end && name_end > start;

	if (is_address) {
		sound = accept_number(reader, 16, &frame->address) && reader->at >= end;
		frame->address += reader->base;
	} else if (sound && !innermost) {
		reader->at = name_end + 1;
		sound = accept_location(reader, &frame->location) && reader->at >= end;
	}
	if (!sound)
		return complain(reader,
				"a context, [CALLER:LINE @ FUNCTION] or [0xADDRESS @ 0xADDRESS]");
	if (!is_address)
		frame->name = string_pool_add_bytes(reader->names, start, name_end - start);
	return NULL;
}

static struct error *read_title(struct raw_reader *reader, context_path *path)
{
	const char *close = strrchr(reader->at, ']');
	struct error *err;

	path->count = 0;
	if (!accept_text(reader, "[") || !close || close[1 + strspn(close + 1, " \t\r\n")])
		return complain(reader, "a context in brackets, or the end of the file");
	for (const char *end = reader->at; end < close;
	     reader->at = end + strlen(FRAME_SEPARATOR)) {
		struct context_frame frame = {};

		end = strstr(reader->at, FRAME_SEPARATOR) ?: close;
		if ((err = read_frame(reader, end, end == close, &frame)))
			return err;
		if (path->count > MAX_CONTEXT_DEPTH)
			return error_failure(
				"%s:%zu: a context has over %d callers; make the file with --csprof-max-context-depth",
				reader->path, reader->number, MAX_CONTEXT_DEPTH);
		vector_push(path, frame);
	}
	return next_line(reader);
}

static struct error *read_contexts(struct raw_reader *reader)
{
	struct raw_profile *sum = reader->raw;
	context_path path __vector = {};
	struct error *err;

	while (reader->at) {
		if ((err = read_title(reader, &path)))
			return err;

		struct raw_context *context = raw_contexts_get(reader->contexts, &path);

		context->is_foreign = true;
		if ((err = read_table(reader, &context->raw.ranges, &sum->ranges, true)) ||
		    (err = read_table(reader, &context->raw.branches, &sum->branches, false)))
			return err;
	}
	return NULL;
}

struct error *raw_text_read(const char *path, u64 base, struct raw_profile *raw,
			    raw_contexts *contexts, struct string_pool *names)
{
	char *line __free = memory_malloc(MAX_LINE + 2);
	struct raw_reader reader = { .path = path,
				     .base = base,
				     .raw = raw,
				     .contexts = contexts,
				     .names = names,
				     .line = line };

	if (!(reader.file = memory_watch(fopen(path, "re"))))
		return error_failure("cannot read %s: %m", path);

	struct error *err = next_line(&reader);

	if (!err)
		err = reader.at && *reader.at == '[' ? read_contexts(&reader) : read_flat(&reader);
	fclose(reader.file);
	raw_profile_seal(raw);
	raw_contexts_seal(contexts);
	return err;
}

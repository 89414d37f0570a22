// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <profgen/format.h>
#include <profgen/path.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_LINE 1024

static void write_table(struct buffer *out, const raw_table *table, const char *separator, u64 base)
{
	buffer_printf(out, "%zu\n", table->count);
	table_for_each(row, table)
		buffer_printf(out, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", row->key.from - base,
			      separator, row->key.to - base, row->count);
}

struct error *raw_text_write(const struct models *models, struct buffer *out)
{
	write_table(out, &models->raw.ranges, "-", models->raw_base);
	write_table(out, &models->raw.branches, "->", models->raw_base);
	return NULL;
}

struct reader {
	FILE *file;
	const char *path;
	size_t number;
	char line[MAX_LINE + 2];
	const char *at; /* within the line; NULL at the end of the file */
};

static void skip_space(struct reader *reader)
{
	while (isspace((unsigned char)*reader->at))
		reader->at++;
}

static struct error *complain(const struct reader *reader, const char *expected)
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
static struct error *next_line(struct reader *reader)
{
	do {
		reader->at = fgets(reader->line, sizeof(reader->line), reader->file);
		if (!reader->at)
			return ferror(reader->file) ?
				       error_failure("cannot read %s: %m", reader->path) :
				       NULL;
		if (!reader->number++ && has_prefix(reader->at, BYTE_ORDER_MARK))
			reader->at += strlen(BYTE_ORDER_MARK);
		if (!strchr(reader->at, '\n') && !feof(reader->file))
			return error_failure(
				"%s:%zu: not plain text, or a line of over %d bytes; save it as ASCII or UTF-8",
				reader->path, reader->number, MAX_LINE);
		skip_space(reader);
	} while (!*reader->at);
	return NULL;
}

static bool accept_number(struct reader *reader, int base, u64 *value)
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

static bool accept_text(struct reader *reader, const char *text)
{
	if (!has_prefix(reader->at, text))
		return false;
	reader->at += strlen(text);
	skip_space(reader);
	return true;
}

static struct error *read_table(struct reader *reader, raw_table *table, bool ranges, u64 base)
{
	struct error *err = next_line(reader);
	u64 rows, from, to, count;

	if (err)
		return err;
	if (reader->at && *reader->at == '[')
		return error_failure(
			"%s holds calling contexts, which are not supported; make it with --ignore-stack-samples",
			reader->path);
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
		if (!raw_table_add(table, from + base, to + base, count))
			return &error_no_memory;
	}
	return NULL;
}

struct error *raw_text_read(const char *path, u64 base, struct raw_profile *raw)
{
	struct reader reader = { .file = fopen(path, "re"), .path = path };

	if (!reader.file)
		return error_failure("cannot read %s: %m", path);

	struct error *err = read_table(&reader, &raw->ranges, true, base)	     ?:
				    read_table(&reader, &raw->branches, false, base) ?:
				    next_line(&reader);

	if (!err && reader.at)
		err = complain(&reader, "the end of the file");
	fclose(reader.file);
	raw_profile_seal(raw);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include <profgen/buffer.h>
#include <profgen/path.h>
#include <profgen/tracing_data.h>

#define MAGIC "\027\010\104tracing"
#define PRINT_FORMAT "\nprint fmt:"
#define LINE_SIZE 512

/* Copies as much of the next line as fits. False at the end. */
static bool next_line(struct cursor *text, char line[LINE_SIZE])
{
	if (!cursor_left(text))
		return false;

	const u8 *end = memchr(text->at, '\n', cursor_left(text)) ?: text->end;
	size_t length = min((size_t)(end - text->at), (size_t)LINE_SIZE - 1);

	*(char *)mempcpy(line, text->at, length) = '\0';
	text->at = end + (end < text->end);
	return true;
}

/* One that is malformed is passed over, as no profile may need it. */
static struct error *parse_format(struct tracing_data *tracing, struct cursor *in,
				  const char *system)
{
	struct cursor text = cursor_slice(in, cursor_integer(in, 8));
	struct tracepoint tracepoint = { .big_endian = in->big_endian, .system = system };
	char name[LINE_SIZE], id[LINE_SIZE];

	/* NOLINTBEGIN(cert-err34-c): nine digits cannot overflow */
	if (!next_line(&text, name) || !has_prefix(name, "name: ") || !next_line(&text, id) ||
	    sscanf(id, "ID: %9u", &tracepoint.id) != 1)
		return NULL;
	/* NOLINTEND(cert-err34-c) */

	const char *fields = (const char *)text.at;
	size_t size = strnlen(fields, cursor_left(&text));
	const char *end = memmem(fields, size, PRINT_FORMAT, strlen(PRINT_FORMAT)) ?: fields + size;

	tracepoint.name = string_pool_add(&tracing->strings, name + strlen("name: "));
	tracepoint.fields = string_pool_add_bytes(&tracing->strings, fields, end - fields);
	return tracepoint.name && tracepoint.fields &&
			       vector_push(&tracing->tracepoints, tracepoint) ?
		       NULL :
		       &error_no_memory;
}

static struct error *parse_system(struct tracing_data *tracing, struct cursor *in,
				  const char *system)
{
	const char *pooled = string_pool_add(&tracing->strings, system);
	struct error *err = pooled ? NULL : &error_no_memory;

	for (u64 count = cursor_integer(in, 4); count && !in->failed && !err; count--)
		err = parse_format(tracing, in, pooled);
	return err;
}

struct error *tracing_data_parse(struct tracing_data *tracing, struct cursor in)
{
	const u8 *magic = cursor_bytes(&in, strlen(MAGIC));

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)))
		cursor_fail(&in);
	cursor_string(&in); /* version */
	in.big_endian = cursor_byte(&in);
	cursor_byte(&in);	/* the size of a long */
	cursor_integer(&in, 4); /* page size */
	/* The layouts of ftrace's pages and of its records. */
	for (int i = 0; i < 2; i++) {
		cursor_string(&in);
		cursor_bytes(&in, cursor_integer(&in, 8));
	}

	struct error *err = parse_system(tracing, &in, "ftrace");

	for (u64 count = cursor_integer(&in, 4); count && !in.failed && !err; count--)
		err = parse_system(tracing, &in, cursor_string(&in));
	if (!err && in.failed)
		return error_failure(
			"the tracepoint formats in the recording are corrupt; record again");
	return err;
}

void tracing_data_deinit(struct tracing_data *tracing)
{
	vector_deinit(&tracing->tracepoints);
	string_pool_deinit(&tracing->strings);
}

const struct tracepoint *tracing_data_event(const struct tracing_data *tracing, u64 id)
{
	vector_for_each(tracepoint, &tracing->tracepoints)
		if (tracepoint->id == id)
			return tracepoint;
	return NULL;
}

/*
 * Reads "field:DECLARATION; offset:N; size:N; signed:N;", in which the declaration is like
 * "int fd", "char comm[16]" or "__data_loc char[] name". Gives the name if it is a number or text.
 */
static const char *parse_field(char *line, struct trace_field *field)
{
	int start = 0, end = 0;
	u32 is_signed = 0;

	/* NOLINTNEXTLINE(cert-err34-c): nine digits cannot overflow */
	if (sscanf(line, " field:%n%*[^;]%n; offset:%9u; size:%9u; signed:%1u", &start, &end,
		   &field->offset, &field->size, &is_signed) < 2)
		return NULL;
	line[end] = '\0';

	char *type = line + start, *bracket = strchr(type, '[');

	if (bracket && has_suffix(bracket, "]"))
		*bracket = '\0';

	char *blank = strrchr(type, ' ');

	if (!blank)
		return NULL;
	*blank = '\0';
	field->is_signed = is_signed;
	field->is_relative = has_prefix(type, "__rel_loc");
	field->is_dynamic = field->is_relative || has_prefix(type, "__data_loc");
	field->is_text = bracket && !strchr(type, '*') &&
			 (strstr(type, "char") || strstr(type, "u8") || strstr(type, "s8"));

	bool is_number = !bracket && !field->is_dynamic && field->size <= sizeof(u64) &&
			 __builtin_popcount(field->size) == 1;

	return field->is_text || is_number ? blank + 1 : NULL;
}

struct error *trace_field_find(const struct tracepoint *event, const char *name,
			       struct trace_field *field)
{
	struct cursor lines = cursor_over(event->fields, strlen(event->fields));
	struct buffer names __buffer = {};
	char line[LINE_SIZE];

	field->big_endian = event->big_endian;
	while (next_line(&lines, line)) {
		const char *found = parse_field(line, field);

		if (found && !strcmp(found, name))
			return NULL;
		if (found && !has_prefix(found, "common_"))
			buffer_printf(&names, "%s, ", found);
	}
	return error_failure(
		"%s:%s has no field '%s' that holds a number or text; it has %scommon_pid",
		event->system, event->name, name, buffer_text(&names));
}

static struct cursor field_bytes(const struct trace_field *field, struct cursor payload)
{
	payload.big_endian = field->big_endian;
	cursor_bytes(&payload, field->offset);
	/* An array of no size takes the rest. */
	return cursor_slice(&payload, (size_t)field->size ?: cursor_left(&payload));
}

bool trace_field_number(const struct trace_field *field, struct cursor payload, u64 *number)
{
	struct cursor bytes = field_bytes(field, payload);
	/* NOLINTNEXTLINE(clang-analyzer-core.*): a number's size is 1, 2, 4 or 8 */
	u64 sign = field->is_signed ? 1ULL << (8 * field->size - 1) : 0;

	*number = (cursor_integer(&bytes, field->size) ^ sign) - sign;
	return !bytes.failed;
}

bool trace_field_text(const struct trace_field *field, struct cursor payload, struct cursor *text)
{
	*text = field_bytes(field, payload);
	if (field->is_dynamic) {
		u32 location = cursor_integer(text, 4);
		u64 base = field->is_relative ? (u64)field->offset + field->size : 0;

		if (text->failed)
			return false;
		cursor_bytes(&payload, base + (location & 0xffff));
		*text = cursor_slice(&payload, location >> 16);
	}
	if (!text->failed)
		text->end = text->at + strnlen((const char *)text->at, cursor_left(text));
	return !text->failed;
}

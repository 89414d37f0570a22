// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <traceevent/event-parse.h>

#include <profgen/buffer.h>
#include <profgen/tracing_data.h>

#define MAGIC "\027\010\104tracing"
#define PRINT_FORMAT "\nprint fmt:"

static struct error *parse_format(struct tracing_data *tracing, struct cursor *in,
				  const char *system)
{
	struct cursor text = cursor_slice(in, cursor_integer(in, 8));
	const u8 *print =
		text.at ? memmem(text.at, cursor_left(&text), PRINT_FORMAT, strlen(PRINT_FORMAT)) :
			  NULL;
	struct buffer fields __buffer = {};

	if (!print)
		return NULL;
	/* We print no events, and a newer kernel's way of printing them may not parse. */
	buffer_add(&fields, text.at, print - text.at);
	buffer_add_string(&fields, PRINT_FORMAT " \"\"\n");
	if (!fields.failure)
		tep_parse_event(tracing->formats, fields.bytes.items, fields.bytes.count, system);
	return buffer_finish(&fields);
}

static struct error *parse_system(struct tracing_data *tracing, struct cursor *in,
				  const char *system)
{
	struct error *err = NULL;

	for (u64 count = cursor_integer(in, 4); count && !in->failed && !err; count--)
		err = parse_format(tracing, in, system);
	return err;
}

struct error *tracing_data_parse(struct tracing_data *tracing, struct cursor in)
{
	const u8 *magic = cursor_bytes(&in, strlen(MAGIC));

	tep_set_loglevel(TEP_LOG_NONE);
	tracing->formats = tep_alloc();
	if (!tracing->formats)
		return &error_no_memory;
	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)))
		cursor_fail(&in);
	cursor_string(&in); /* version */
	in.big_endian = cursor_byte(&in);
	tep_set_file_bigendian(tracing->formats,
			       in.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracing->formats, cursor_byte(&in));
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
	tep_free(take(tracing->formats));
}

struct tep_event *tracing_data_event(const struct tracing_data *tracing, u64 id)
{
	return tracing->formats && id <= INT_MAX ? tep_find_event(tracing->formats, (int)id) : NULL;
}

static bool is_readable(const struct tep_format_field *format)
{
	if (format->offset < 0 || format->size < 0)
		return false;
	if (format->flags & TEP_FIELD_IS_STRING)
		return true;
	return !(format->flags & TEP_FIELD_IS_ARRAY) && format->size <= 8 &&
	       __builtin_popcount(format->size) == 1;
}

struct error *trace_field_find(struct tep_event *event, const char *name, struct trace_field *field)
{
	struct tep_format_field *format = tep_find_any_field(event, name);
	struct buffer names __buffer = {};

	if (format && is_readable(format)) {
		*field = (struct trace_field){ format, format->flags & TEP_FIELD_IS_STRING,
					       format->flags & TEP_FIELD_IS_SIGNED };
		return NULL;
	}
	for (const struct tep_format_field *other = event->format.fields; other;
	     other = other->next)
		if (is_readable(other))
			buffer_printf(&names, "%s, ", other->name);
	return error_failure(
		"%s:%s has no field '%s' that holds a number or text; it has %scommon_pid",
		event->system, event->name, name, buffer_text(&names));
}

static struct cursor field_bytes(const struct tep_format_field *format, struct cursor payload)
{
	payload.big_endian = tep_is_file_bigendian(format->event->tep);
	cursor_bytes(&payload, format->offset);
	/* An array of no size takes the rest. */
	return cursor_slice(&payload, (size_t)format->size ?: cursor_left(&payload));
}

bool trace_field_number(const struct trace_field *field, struct cursor payload, u64 *number)
{
	struct cursor bytes = field_bytes(field->format, payload);
	/* NOLINTNEXTLINE(clang-analyzer-core.*): a number's size is 1, 2, 4 or 8 */
	u64 sign = field->is_signed ? 1ULL << (8 * field->format->size - 1) : 0;

	*number = (cursor_integer(&bytes, field->format->size) ^ sign) - sign;
	return !bytes.failed;
}

bool trace_field_text(const struct trace_field *field, struct cursor payload, struct cursor *text)
{
	const struct tep_format_field *format = field->format;

	*text = field_bytes(format, payload);
	if (format->flags & TEP_FIELD_IS_DYNAMIC) {
		u32 location = cursor_integer(text, 4);
		u64 base = format->flags & TEP_FIELD_IS_RELATIVE ?
				   (u64)format->offset + format->size :
				   0;

		if (text->failed)
			return false;
		cursor_bytes(&payload, base + (location & 0xffff));
		*text = cursor_slice(&payload, location >> 16);
	}
	if (!text->failed)
		text->end = text->at + strnlen((const char *)text->at, cursor_left(text));
	return !text->failed;
}

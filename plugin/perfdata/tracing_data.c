// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <regex.h>
#include <traceevent/event-parse.h>

#include <profgen/base/buffer.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/tracing_data.h>

#define MAGIC "\027\010\104tracing"
#define ATTRIBUTE "__attribute__(("

/* libtraceevent crashes or leaks on malformed text, so it is given only what these match. */
#define LETTER "A-Za-z0-9_"
#define NUMBER "[0-9]{1,9}"
#define HEADING "^name: [" LETTER "]+\nID: " NUMBER "\nformat:\n"
#define DECLARATION "[" LETTER "]+[ *][" LETTER " *]*[" LETTER "*]"
#define ARRAY " *\\[[" LETTER " ()*+,/<>-]*] *[" LETTER "]*"
#define FIELD                                                                       \
	"^\tfield: *" DECLARATION "(" ARRAY ")?;\toffset:" NUMBER ";\tsize:" NUMBER \
	";(\tsigned:[01];)?$"

struct format_parser {
	struct tep_handle *formats;
	regex_t heading, field;
};

static void parser_deinit(struct format_parser *parser)
{
	regfree(&parser->heading);
	regfree(&parser->field);
}

/* They say nothing of the layout, and libtraceevent leaks on them. */
static void blank_attributes(char *line)
{
	for (char *at, *end; (at = strstr(line, ATTRIBUTE)) && (end = strchr(at, ')'));)
		memset(at, ' ', end + strspn(end, ")") - at);
}

static void add_field(const struct format_parser *parser, char *line, struct buffer *out)
{
	blank_attributes(line);
	/* libtraceevent takes some words of this ending for macros. */
	if (!regexec(&parser->field, line, 0, NULL, 0) && !strstr(line, "_PR_FMT"))
		buffer_printf(out, "%s\n", line);
}

/* What is malformed is left out, as no profile may need it. */
static void parse_format(const struct format_parser *parser, struct cursor *in, const char *system)
{
	struct cursor bytes = cursor_slice(in, cursor_integer(in, 8));

	if (!cursor_left(&bytes))
		return;

	char *text __free = memory_strndup((const char *)bytes.at, cursor_left(&bytes));
	struct buffer sound __buffer = {};
	regmatch_t heading;

	errno = 0; /* neither library has another way to tell that memory ran out */
	if (!regexec(&parser->heading, text, 1, &heading, 0)) {
		buffer_add(&sound, text, heading.rm_eo);
		buffer_add_string(&sound, "\n"); /* the common fields go with the others */
		for (char *rest = text + heading.rm_eo; rest;)
			add_field(parser, strsep(&rest, "\n"), &sound);
		/* We print no events, and a newer kernel's way of printing them may not parse. */
		buffer_add_string(&sound, "\nprint fmt: \"\"\n");
		tep_parse_event(parser->formats, sound.bytes.items, sound.bytes.count, system);
	}
	if (errno == ENOMEM)
		memory_fail();
}

static void parse_system(const struct format_parser *parser, struct cursor *in, const char *system)
{
	for (u64 count = cursor_integer(in, 4); count && !in->failed; count--)
		parse_format(parser, in, system);
}

struct error *tracing_data_parse(struct tracing_data *tracing, struct cursor in)
{
	const u8 *magic = cursor_bytes(&in, strlen(MAGIC));
	struct format_parser parser __cleanup(parser_deinit) = { .formats = tep_alloc() };

	tep_set_loglevel(TEP_LOG_NONE);
	tracing->formats = parser.formats;
	errno = 0; /* regcomp() can claim success though an allocation failed */
	if (!parser.formats || regcomp(&parser.heading, HEADING, REG_EXTENDED) ||
	    regcomp(&parser.field, FIELD, REG_EXTENDED | REG_NOSUB) || errno == ENOMEM)
		memory_fail();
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

	parse_system(&parser, &in, "ftrace");
	for (u64 count = cursor_integer(&in, 4); count && !in.failed; count--)
		parse_system(&parser, &in, cursor_string(&in));
	if (in.failed)
		return error_failure(
			"the tracepoint formats in the recording are corrupt; record again");
	return NULL;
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
		if (is_readable(other) && !has_prefix(other->name, "common_"))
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

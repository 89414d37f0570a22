// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/buffer.h>
#include <profgen/perfdata/tracing_data.h>

#include "check.h"

#define PLACE ";\toffset:8;\tsize:4;\tsigned:0;"

/* Tracing data with one format, of ID 7, which has @line and then a sound field. */
static void write_tracing_data(const char *line, struct buffer *out)
{
	struct buffer format __buffer = {};

	buffer_printf(&format, "name: event\nID: 7\nformat:\n\n%s\n", line);
	buffer_add_string(&format, "\tfield:int last" PLACE "\n\nprint fmt: \"%d\", REC->last\n");
	buffer_add_string(out, "\027\010\104tracing");
	buffer_add_repeated(out, 0, 7 + 2 * 9); /* no version, sizes or layouts */
	buffer_add_integer(out, 1, 4);
	buffer_add_integer(out, format.bytes.count, 8);
	buffer_append(out, &format);
	buffer_add_integer(out, 0, 4);
}

/* What @line makes of the field x. */
static const char *kind_of(const char *line)
{
	struct tracing_data tracing __cleanup(tracing_data_deinit) = {};
	struct buffer data __buffer = {};
	struct trace_field field;

	write_tracing_data(line, &data);
	CHECK(!tracing_data_parse(&tracing, cursor_over(data.bytes.items, data.bytes.count)));

	struct tep_event *event = tracing_data_event(&tracing, 7);

	CHECK(event && !trace_field_find(event, "last", &field));

	struct error *err = trace_field_find(event, "x", &field);
	const char *kind = err ? "unknown" : field.is_text ? "text" : "number";

	error_destroy(err);
	return kind;
}

static void the_forms_of_the_kernel_are_read(void)
{
	CHECK_TEXT(kind_of("\tfield:unsigned int x" PLACE), "number");
	CHECK_TEXT(kind_of("\tfield:int x;\toffset:8;\tsize:4;"), "number");
	CHECK_TEXT(kind_of("\tfield:const char *const * x" PLACE), "number");
	CHECK_TEXT(kind_of("\tfield:char __attribute__((user)) * x" PLACE), "number");
	CHECK_TEXT(kind_of("\tfield:char __attribute__((btf_type_tag(\"user\"))) * x" PLACE),
		   "number");
	CHECK_TEXT(kind_of("\tfield:char x[4]" PLACE), "text");
	CHECK_TEXT(kind_of("\tfield:__u8 x[sizeof(struct in_addr) + 0]" PLACE), "text");
	CHECK_TEXT(kind_of("\tfield:__data_loc char[] x" PLACE), "text");
}

static void a_malformed_line_costs_only_its_field(void)
{
	static const char *const lines[] = {
		"\tfield:x" PLACE,
		"\tfield:char[] x" PLACE,
		"\tfield:char x[4" PLACE,
		"\tfield:char x[\x80]" PLACE,
		"\tfield:char x[\"]" PLACE,
		"\tfield:__attribute__(x" PLACE,
		"\tfield:int STA_PR_FMT x" PLACE,
		"\tfield:int x;\toffset:4294967295;\tsize:4;",
		"\tfield:int x;\toffset:8;",
		"\tfield:int x",
	};

	array_for_each(line, lines)
		CHECK_TEXT(kind_of(*line), "unknown");
}

int main(void)
{
	the_forms_of_the_kernel_are_read();
	a_malformed_line_costs_only_its_field();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "row_fields.h"
#include "text.h"

#define SCHEMA_VERSION 1

/* "<" is escaped so that the file can be pasted into a page. */
static void add_string(struct buffer *out, const char *text)
{
	char *shown __free = text_printable(text);

	buffer_add_string(out, "\"");
	text_escape(out, shown, "\"\\<", (const char *[]){ "\\\"", "\\\\", "\\u003c" });
	buffer_add_string(out, "\"");
}

/* Leaves @fields empty. */
static void add_members(struct buffer *out, field_vector *fields)
{
	vector_for_each(field, fields) {
		buffer_printf(out, "%s\"%s\": ", field > fields->items ? ", " : "", field->name);
		if (field->kind == FIELD_TEXT)
			add_string(out, field->text);
		else if (field->kind == FIELD_ADDRESS)
			buffer_printf(out, "\"0x%" PRIx64 "\"", field->number);
		else if (field->kind == FIELD_ABSENT)
			buffer_add_string(out, "null");
		else
			field_add_plain(out, field);
	}
	fields->count = 0;
}

static void write_account(const struct view *view, struct buffer *out)
{
	field_vector fields __vector = {};
	const struct account *account = view->account;
	struct buffer lines __buffer = {};
	const char *separator = "";

	buffer_append(&lines, &account->details);
	buffer_append(&lines, &account->lines);
	buffer_text(&lines);
	buffer_add_string(out, " \"account\": {");
	fields_add_account(&fields, view);
	add_members(out, &fields);
	buffer_add_string(out, ",\n  \"notes\": [");
	for (char *line, *rest = lines.bytes.items; (line = strsep(&rest, "\n"));) {
		if (!*line)
			continue;
		buffer_printf(out, "%s\n   ", separator);
		add_string(out, line);
		separator = ",";
	}
	buffer_add_string(out, "]},\n");
}

static void write_event(const struct view *view, size_t column, struct buffer *out)
{
	field_vector fields __vector = {};
	struct field_rows rows __cleanup(field_rows_deinit);

	field_rows_init(&rows, view, column);
	buffer_add_string(out, column ? ",\n  {" : "\n  {");
	fields_add_event(&fields, &rows);
	add_members(out, &fields);
	buffer_add_string(out, ", \"rows\": [");
	for (size_t row = 0; row < rows.count; row++) {
		buffer_add_string(out, row ? ",\n   {" : "\n   {");
		fields_add_row(&fields, &rows, row);
		add_members(out, &fields);
		buffer_add_string(out, "}");
	}
	buffer_add_string(out, "]}");
}

static struct error *write_json(const void *data, struct buffer *out)
{
	const struct view *view = data;

	buffer_printf(out, "{\"version\": %d,\n", SCHEMA_VERSION);
	write_account(view, out);
	buffer_add_string(out, " \"events\": [");
	for (size_t i = 0; i < view->graph.columns.count; i++)
		write_event(view, i, out);
	buffer_add_string(out, "]}\n");
	return NULL;
}

static const struct format diff_json_format = {
	.name = "json",
	.model = &view_model,
	.write = write_json,
	.options = OPTIONS_ROWS,
	.hides_addresses = true,
};

const struct format json_format = {
	.name = "json",
	.model = &view_model,
	.write = write_json,
	.names = { "*.json" },
	.diff = &diff_json_format,
	.options = OPTIONS_ROWS,
	.several_events = true,
	.hides_addresses = true,
};

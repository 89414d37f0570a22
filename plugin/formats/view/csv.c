// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <inttypes.h>

#include "row_fields.h"
#include "text.h"

/* A spreadsheet would take it for a formula, a number, a date, a truth value or an error. */
static bool needs_guard(const char *text)
{
	text += strspn(text, " ");
	return isdigit((unsigned char)*text) || (*text && strchr("=+-@'#", *text)) ||
	       (*text == '.' && isdigit((unsigned char)text[1])) || !strcasecmp(text, "true") ||
	       !strcasecmp(text, "false");
}

static void add_text(struct buffer *out, const char *text)
{
	char *shown __free = text_printable(text);

	buffer_add_string(out, needs_guard(text) ? "\"'" : "\"");
	for (const char *at = shown; *at; at++) {
		/* Where the list separator is ";", a cell would start after that, quoted or not. */
		if (*at == ';' && strchr("=+-@", at[1 + strspn(at + 1, " \"")] ?: ' '))
			buffer_add_string(out, "\\x3b");
		else
			buffer_add_repeated(out, *at, *at == '"' ? 2 : 1);
	}
	buffer_add_string(out, "\"");
}

static void write_line(const field_vector *fields, bool heading, struct buffer *out)
{
	vector_for_each(field, fields) {
		if (heading)
			buffer_add_string(out, field->name);
		else if (field->kind == FIELD_TEXT)
			add_text(out, field->text);
		else if (field->kind == FIELD_ADDRESS)
			buffer_printf(out, "0x%" PRIx64, field->number);
		else if (field->kind != FIELD_ABSENT)
			field_add_plain(out, field);
		buffer_add_string(out, field < vector_last(fields) ? "," : "\r\n");
	}
}

static struct error *write_csv(const void *data, struct buffer *out)
{
	const struct view *view = data;
	field_vector fields __vector = {};
	size_t written = 0;

	for (size_t i = 0; i < view->graph.columns.count; i++) {
		struct field_rows rows __cleanup(field_rows_deinit);

		field_rows_init(&rows, view, i);
		for (size_t row = 0; row < rows.count; row++) {
			fields.count = 0;
			fields_add_row(&fields, &rows, row);
			fields_add_event(&fields, &rows);
			fields_add_account(&fields, view);
			if (!written++)
				write_line(&fields, true, out);
			write_line(&fields, false, out);
		}
	}
	return written ?
		       NULL :
		       error_failure(
			       "the table would be empty, as no row reaches --percent-limit; lower that");
}

static const struct format diff_csv_format = {
	.name = "csv",
	.model = &view_model,
	.write = write_csv,
	.options = OPTIONS_ROWS,
	.hides_addresses = true,
};

const struct format csv_format = {
	.name = "csv",
	.model = &view_model,
	.write = write_csv,
	.names = { "*.csv" },
	.diff = &diff_csv_format,
	.options = OPTIONS_ROWS,
	.several_events = true,
	.hides_addresses = true,
};

// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <inttypes.h>

#include "row_fields.h"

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
	struct buffer shown __buffer = {};

	buffer_add_printable(&shown, text);
	buffer_add_string(out, needs_guard(text) ? "\"'" : "\"");
	for (const char *at = buffer_text(&shown); *at; at++) {
		/* Where the list separator is ";", a cell would start after that, quoted or not. */
		if (*at == ';' && strchr("=+-@", at[1 + strspn(at + 1, " \"")] ?: ' '))
			buffer_add_string(out, "\\x3b");
		else
			buffer_add_repeated(out, *at, *at == '"' ? 2 : 1);
	}
	buffer_add_string(out, "\"");
}

static void add_cells(struct buffer *out, const struct field *fields, size_t count, bool heading,
		      const char *end)
{
	for (const struct field *field = fields; field < fields + count; field++) {
		if (heading)
			buffer_add_string(out, field->name);
		else if (field->kind == FIELD_TEXT)
			add_text(out, field->text);
		else if (field->kind != FIELD_ABSENT)
			buffer_printf(out, field->kind == FIELD_ADDRESS ? "0x%" PRIx64 : "%" PRIu64,
				      field->number);
		buffer_add_string(out, field + 1 < fields + count ? "," : end);
	}
}

static void write_line(const struct view *view, size_t column, const struct rollup_row *row,
		       bool heading, struct buffer *out)
{
	struct row_fields own = fields_of_row(view, row);
	struct event_fields event = fields_of_event(&view->graph.columns.items[column]);
	struct account_fields account = fields_of_account(view);

	add_cells(out, own.all, ARRAY_SIZE(own.all), heading, ",");
	add_cells(out, event.all, ARRAY_SIZE(event.all), heading, ",");
	add_cells(out, account.all, ARRAY_SIZE(account.all), heading, "\r\n");
}

static struct error *write_csv(const void *data, struct buffer *out)
{
	const struct view *view = data;
	size_t written = 0;

	for (size_t i = 0; i < view->graph.columns.count; i++) {
		rollup_table rows __table = {};

		report_rows_with_totals(&rows, &view->graph, i, &view->settings.report);
		table_for_each(row, &rows) {
			if (!written++)
				write_line(view, i, row, true, out);
			write_line(view, i, row, false, out);
		}
	}
	return written ?
		       NULL :
		       error_failure(
			       "the table would be empty, as no row reaches --percent-limit; lower that");
}

const struct format csv_format = {
	.name = "csv",
	.model = &view_model,
	.write = write_csv,
	.names = { "*.csv" },
	.options = OPTIONS_ROWS,
	.several_events = true,
};

/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a report or a comparison as named values, for the formats that programs read. */
#ifndef PROFGEN_ROW_FIELDS_H
#define PROFGEN_ROW_FIELDS_H

#include <profgen/models/view_model.h>
#include <profgen/view/comparison.h>

enum field_kind {
	FIELD_ABSENT,
	FIELD_TEXT,
	FIELD_NUMBER,
	FIELD_ADDRESS,
	FIELD_CHANGE,
	FIELD_FLAG,
};

struct field {
	const char *name;
	enum field_kind kind;
	const char *text; /* untrusted */
	u64 number;
	double change;
};

typedef VECTOR(struct field) field_vector;

/* The `count` rows of one column. */
struct field_rows {
	const struct view *view;
	size_t column, count;
	rollup_table costs;
	struct comparison_rows changes;
};

void field_rows_init(struct field_rows *rows, const struct view *view, size_t column);
void field_rows_deinit(struct field_rows *rows);

/* Adds a value that is neither text nor an address, as both JSON and CSV write it. */
void field_add_plain(struct buffer *out, const struct field *field);

void fields_add_event(field_vector *fields, const struct field_rows *rows);
void fields_add_row(field_vector *fields, const struct field_rows *rows, size_t index);
void fields_add_account(field_vector *fields, const struct view *view);

#endif

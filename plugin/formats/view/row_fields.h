/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a report as named values, for the formats that programs read. */
#ifndef PROFGEN_ROW_FIELDS_H
#define PROFGEN_ROW_FIELDS_H

#include <profgen/models/view_model.h>

enum field_kind {
	FIELD_ABSENT,
	FIELD_TEXT,
	FIELD_NUMBER,
	FIELD_ADDRESS
};

struct field {
	const char *name;
	enum field_kind kind;
	const char *text; /* untrusted */
	u64 number;
};

typedef VECTOR(struct field) field_vector;

void fields_add_event(field_vector *fields, const struct column *column);
void fields_add_row(field_vector *fields, const struct view *view, const struct rollup_row *row);
void fields_add_account(field_vector *fields, const struct view *view);

#endif

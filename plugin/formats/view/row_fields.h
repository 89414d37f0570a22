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

struct event_fields {
	struct field all[4];
};

struct row_fields {
	struct field all[12];
};

struct account_fields {
	struct field all[4];
};

struct event_fields fields_of_event(const struct column *column);
struct row_fields fields_of_row(const struct view *view, const struct rollup_row *row);
struct account_fields fields_of_account(const struct view *view);

#endif

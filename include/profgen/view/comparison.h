/* SPDX-License-Identifier: GPL-2.0-only */
/* What changed between two call graphs of one column each. They may be of different builds. */
#ifndef PROFGEN_COMPARISON_H
#define PROFGEN_COMPARISON_H

#include <profgen/view/report_rows.h>

/* Gives both graphs names that outlast a build, equal ones with equal pointers. */
void comparison_align(struct call_graph *old, struct call_graph *new);

enum {
	SIDE_OLD,
	SIDE_NEW,
	SIDES
};

struct cost_change {
	u64 weights[SIDES], samples[SIDES];
	double change; /* in points of a percentage, or in weight if absolute */
	bool is_noise; /* chance alone could have made it */
};

struct changed_row {
	const char *key;    /* the name of a function, object, file or command */
	const char *object; /* of a function, in the new build if it is there */
	struct cost_change self, total;
	struct cost_change ranked; /* one of those: the total under --children */
};

struct comparison_rows {
	TABLE(struct changed_row)
	rows; /* the greatest change first, and noise last; only for iterating */
	struct string_pool strings;
};

/* The graphs are aligned. */
void comparison_rows_init(struct comparison_rows *comparison,
			  const struct call_graph *const graphs[SIDES],
			  const struct report_settings *settings, bool absolute);
void comparison_rows_deinit(struct comparison_rows *comparison);

#endif

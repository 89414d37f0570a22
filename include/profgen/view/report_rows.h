/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a report on one column of a call graph, each with a tree. */
#ifndef PROFGEN_REPORT_ROWS_H
#define PROFGEN_REPORT_ROWS_H

#include <profgen/view/rollup.h>

enum grouping {
	GROUP_BY_FUNCTION = 1,
	GROUP_BY_LINE,
	GROUP_BY_INSTRUCTION,
	GROUP_BY_OBJECT,
	GROUP_BY_FILE,
	GROUP_BY_COMMAND,
	GROUP_BY_THREAD,
};

#define UNKNOWN_FILE "[unknown]"

static inline bool grouping_is_in_function(enum grouping grouping)
{
	return grouping <= GROUP_BY_INSTRUCTION;
}

const char *grouping_title(enum grouping grouping);

enum tree_kind {
	TREE_CALLERS = 1,
	TREE_CALLEES, /* only with `children` */
	TREE_NONE,
};

struct report_settings {
	enum grouping grouping;
	enum tree_kind tree;
	bool children;	      /* a row also has the cost of all that it calls */
	double percent_limit; /* negative: all rows, and callers from 0.5% */
};

struct tree_line {
	u32 site, depth;
	u64 weight;
	bool is_last; /* of its siblings */
	bool is_sole; /* it has all the weight of the line above */
};

/* The callers or callees of a row. */
struct row_tree {
	VECTOR(struct tree_line) lines; /* each before those that it leads to; heaviest first */
	VECTOR(struct stack_cursor) cursors; /* private */
};

/* In a key, `command` is "" unless rows are split by it, and `file` may be an object's. */
struct report_rows {
	rollup_table rows;	       /* heaviest first */
	VECTOR(struct row_tree) trees; /* of the first rows, as far as they are heavy enough */
};

void report_rows_init(struct report_rows *report, const struct call_graph *graph, size_t column,
		      const struct report_settings *settings);
void report_rows_deinit(struct report_rows *report);

/* Fills empty @rows with those of a report, but always with both self and total costs. */
void report_rows_with_totals(rollup_table *rows, const struct call_graph *graph, size_t column,
			     const struct report_settings *settings);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a report on one column of a call graph, each with a tree. */
#ifndef PROFGEN_REPORT_MODEL_H
#define PROFGEN_REPORT_MODEL_H

#include <profgen/view/call_graph.h>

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

struct report_row {
	struct report_key {
		const char *command; /* "" if rows are not split by it */
		const char *file;    /* the source file, or the object's */
		u64 point;	     /* the line, the address or the thread */
		u64 routine;
	} key;
	u32 site; /* one that belongs to the row */
	u64 self, total, self_samples, total_samples;
	VECTOR(struct tree_line) tree; /* each before those that it leads to; heaviest first */

	/* The rest is private. */
	size_t last_stack;
	VECTOR(struct stack_cursor) cursors;
};

struct report_model {
	TABLE(struct report_row) rows; /* heaviest first; only for iterating */
};

void report_model_init(struct report_model *report, const struct call_graph *graph, size_t column,
		       const struct report_settings *settings);
void report_model_deinit(struct report_model *report);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a report on one column of a call graph, each with its tree of callers. */
#ifndef PROFGEN_REPORT_MODEL_H
#define PROFGEN_REPORT_MODEL_H

#include <profgen/view/call_graph.h>

enum grouping {
	GROUP_BY_FUNCTION = 1,
	GROUP_BY_LINE,
	GROUP_BY_INSTRUCTION
};

struct report_settings {
	enum grouping grouping;
	bool children;	      /* a row also has the cost of all that it calls */
	double percent_limit; /* negative: all rows, and callers from 0.5% */
};

struct caller_line {
	u32 site, depth;
	u64 weight;
	bool is_last; /* of its siblings */
	bool is_sole; /* it has all the weight of the line above */
};

struct report_row {
	struct report_key {
		const char *command;
		const char *file; /* when grouping by line */
		u64 point;	  /* the line, or the address */
		u64 routine;
	} key;
	u32 site; /* one that belongs to the row */
	u64 self, total;
	VECTOR(struct caller_line) callers; /* each before its own callers; heaviest first */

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

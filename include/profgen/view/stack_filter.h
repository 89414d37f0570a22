/* SPDX-License-Identifier: GPL-2.0-only */
/* --focus and --ignore. As in pprof, they are tried on each frame's function, file and object. */
#ifndef PROFGEN_STACK_FILTER_H
#define PROFGEN_STACK_FILTER_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <profgen/view/call_graph.h>

enum {
	PATTERN_FOCUS,
	PATTERN_IGNORE,
	PATTERNS
};

/* A zeroed one keeps every stack. */
struct stack_filter {
	pcre2_code *patterns[PATTERNS]; /* NULL if not given */
};

/* Either pattern may be NULL. Needs stack_filter_deinit() in any case. */
__must_check struct error *stack_filter_init(struct stack_filter *filter, const char *focus,
					     const char *ignore);
void stack_filter_deinit(struct stack_filter *filter);

/* Removes stacks from @graph and from the sums of its columns. A pattern can prove too costly. */
__must_check struct error *stack_filter_apply(const struct stack_filter *filter,
					      struct call_graph *graph, struct account *account);

#endif

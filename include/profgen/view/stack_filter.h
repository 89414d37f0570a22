/* SPDX-License-Identifier: GPL-2.0-only */
/* --focus and --ignore. As in pprof, they are tried on each frame's function, file and object. */
#ifndef PROFGEN_STACK_FILTER_H
#define PROFGEN_STACK_FILTER_H

#include <profgen/view/call_graph.h>

/* Fails if a pattern is no regular expression. Here and below, either may be NULL. */
__must_check struct error *stack_filter_check(const char *focus, const char *ignore);

/* Removes stacks from @graph and from the sums of its columns. A pattern can prove too costly. */
__must_check struct error *stack_filter_apply(const char *focus, const char *ignore,
					      struct call_graph *graph, struct account *account);

#endif

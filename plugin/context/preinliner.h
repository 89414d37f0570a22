/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides over the whole program which calls the compiler should inline, as it cannot when it sees
 * one unit at a time. Their contexts stay; all others are added to the function's own profile.
 */
#ifndef PROFGEN_PREINLINER_H
#define PROFGEN_PREINLINER_H

#include <profgen/context/context_tree.h>
#include <profgen/source/summary.h>

/* @sizes is as in context_sizes.h; with NULL, a function's size is its number of lines. */
void preinline(struct context_tree *tree, const struct context_tree *sizes,
	       const struct summary *summary, const struct symbolizer_settings *settings);

#endif

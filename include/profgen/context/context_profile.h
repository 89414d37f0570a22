/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a tree of contexts down to what a compiler should read, and makes a source profile of it. */
#ifndef PROFGEN_CONTEXT_PROFILE_H
#define PROFGEN_CONTEXT_PROFILE_H

#include <profgen/context/context_tree.h>
#include <profgen/source/symbolizer_settings.h>

/* Takes the instances out of @tree. @sizes is for preinline(). */
void context_profile_make(struct context_tree *tree, const struct context_tree *sizes,
			  const struct symbolizer_settings *all, struct source_profile *profile);

#endif

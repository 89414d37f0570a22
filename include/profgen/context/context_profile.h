/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a tree of contexts down to what a compiler should read, and makes a source profile of it. */
#ifndef PROFGEN_CONTEXT_PROFILE_H
#define PROFGEN_CONTEXT_PROFILE_H

#include <profgen/context/context_tree.h>

struct context_settings {
	struct context_limits limits;
	u64 unsymbolized_depth; /* a further limit, on calls that were not inlined; only for probes
				 */
	bool infer_missing_frames;
	u64 search_depth; /* for those */
	bool preinliner, context_cost;
	bool merge_cold;
	u64 cold_depth; /* how many frames a merged context keeps */
	bool nested;
};

/* Takes the instances out of @tree. @sizes is for preinline(). */
__must_check struct error *context_profile_make(struct context_tree *tree,
						const struct context_tree *sizes,
						const struct context_settings *settings,
						bool trim_cold, struct source_profile *profile);

#endif

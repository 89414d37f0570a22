/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How counts by address find their place in the source: by the lines of the DWARF, or by pseudo
 * probes. This is what both ways work with.
 */
#ifndef PROFGEN_CORRELATION_H
#define PROFGEN_CORRELATION_H

#include <profgen/source/range_sum.h>
#include <profgen/source/source_policy.h>
#include <profgen/source/symbolizer_settings.h>
#include <profgen/symbols/loaded_binary.h>
#include <profgen/symbols/probe_map.h>

/* How the counts of all instructions divide. */
struct coverage {
	u64 located, unlocated;
	u64 bare; /* of those located: their debug info lacks what this profile needs */
	/* The caller frees these. */
	struct buffer namesakes; /* see namesakes.h */
	string_vector unread;	 /* see clone_set_merge() */
};

struct correlation {
	const struct source_policy *policy;
	const struct symbolizer_settings *settings;
	struct code *code;
	struct debug_info *info; /* may be NULL with probes */
	const struct function_index *index;
	struct probe_map probes;
	struct coverage *coverage;
};

static inline enum zero_fill correlation_fill(const struct correlation *correlation)
{
	return correlation->settings->fill_zero_for_all_funcs ? FILL_ALL_FUNCTIONS :
								FILL_ENTERED_FUNCTIONS;
}

/* The functions of the DWARF alone, or NULL if there is none. */
static inline const struct function_index *correlation_dwarf(const struct correlation *correlation)
{
	return correlation->info ? &correlation->info->index : NULL;
}

/* Whether the pre-inliner will ask for the sizes of contexts. */
static inline bool correlation_needs_sizes(const struct correlation *correlation)
{
	const struct context_settings *settings = &correlation->settings->contexts;

	return settings->preinliner && settings->context_cost;
}

#endif

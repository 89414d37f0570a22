/* SPDX-License-Identifier: GPL-2.0-only */
/* What the symbolizer is asked for. */
#ifndef PROFGEN_SYMBOLIZER_SETTINGS_H
#define PROFGEN_SYMBOLIZER_SETTINGS_H

#include <profgen/address/context_path.h>

/* Each cutoff is in parts per million, and applies if its count is NO_LIMIT. */
struct threshold_settings {
	u64 hot_cutoff, cold_cutoff, hot_count, cold_count;
};

/* Sizes are in bytes, or in lines without `context_cost`. */
struct inline_settings {
	u64 hot_size, cold_size, inlined_before;
	u64 growth, least_budget, most_budget;
	bool replay;
};

struct context_settings {
	struct context_limits limits;
	u64 unsymbolized_depth; /* limits calls that were not inlined; only for probes */
	bool infer_missing_frames;
	u64 search_depth; /* for those */
	bool preinliner, context_cost;
	struct inline_settings inlining;
	bool merge_cold;
	u64 cold_depth; /* how many frames a merged context keeps */
	bool nested;
};

struct symbolizer_settings {
	/* Counts are hits to add up, not frequencies of which a line takes the largest. */
	bool leading_ip_only;
	bool fill_zero_for_all_funcs;
	bool update_total_samples;
	bool trim_cold_profile;
	bool populate_profile_symbol_list, use_md5;
	bool load_function_from_symbol; /* for probes, in functions that the DWARF lacks */
	struct threshold_settings thresholds;
	struct context_settings contexts;
};

#endif

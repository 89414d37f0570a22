/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a raw profile into a source profile, by llvm-profgen's rules. */
#ifndef PROFGEN_SYMBOLIZER_H
#define PROFGEN_SYMBOLIZER_H

#include <profgen/binary.h>
#include <profgen/context_profile.h>
#include <profgen/raw_contexts.h>
#include <profgen/source_policy.h>

struct symbolizer_settings {
	/* Counts are hits to add up, not frequencies of which a line takes the largest. */
	bool leading_ip_only;
	bool fill_zero_for_all_funcs;
	bool update_total_samples;
	bool trim_cold_profile;
	bool populate_profile_symbol_list;
	bool load_function_from_symbol; /* for probes, in functions that the DWARF lacks */
	struct context_settings contexts;
};

/* How the counts of all instructions divide. */
struct coverage {
	u64 located, unlocated;
	/* Functions left out for a hotter one of their name. The caller frees it. */
	string_vector shadowed;
	const char *shared_name; /* see struct probe_map */
};

/* Correlates by probes if @policy is NULL, and uses @contexts unless that is empty. */
__must_check struct error *symbolize(const struct raw_profile *raw, const raw_contexts *contexts,
				     struct binary *binary, const struct source_policy *policy,
				     const struct symbolizer_settings *settings,
				     struct source_profile *profile, struct coverage *coverage);

#endif

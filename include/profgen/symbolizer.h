/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a raw profile into a source profile, by llvm-profgen's rules. */
#ifndef PROFGEN_SYMBOLIZER_H
#define PROFGEN_SYMBOLIZER_H

#include <profgen/raw_profile.h>
#include <profgen/source_policy.h>

struct symbolizer_settings {
	/* Counts are hits to add up, not frequencies of which a line takes the largest. */
	bool leading_ip_only;
	bool fill_zero_for_all_funcs;
	bool update_total_samples;
	bool trim_cold_profile;
	bool populate_profile_symbol_list;
};

/* How the counts of all instructions divide. */
struct coverage {
	u64 located, unlocated;
	string_vector shadowed; /* functions left out for a hotter one of their name; the caller
				   frees it */
};

/* The names in @profile belong to @binary. */
__must_check struct error *symbolize(const struct raw_profile *raw, struct binary *binary,
				     const struct source_policy *policy,
				     const struct symbolizer_settings *settings,
				     struct source_profile *profile, struct coverage *coverage);

#endif

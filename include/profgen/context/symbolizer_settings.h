/* SPDX-License-Identifier: GPL-2.0-only */
/* What the symbolizer is asked for, and what it tells besides the profile. */
#ifndef PROFGEN_SYMBOLIZER_SETTINGS_H
#define PROFGEN_SYMBOLIZER_SETTINGS_H

#include <profgen/context/context_profile.h>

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
	u64 bare; /* of those located: their debug info lacks what this profile needs */
	/* Functions left out for a hotter one of their name. The caller frees it. */
	string_vector shadowed;
	const char *shared_name; /* see struct probe_map */
};

#endif

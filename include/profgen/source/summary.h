/* SPDX-License-Identifier: GPL-2.0-only */
/* The statistics by which compilers tell hot code from cold. */
#ifndef PROFGEN_SUMMARY_H
#define PROFGEN_SUMMARY_H

#include <profgen/base/error.h>
#include <profgen/source/source_profile.h>
#include <profgen/source/symbolizer_settings.h>

#define SUMMARY_CUTOFFS 16
#define LAST_CUTOFF 999999

/* Taking counts from the largest down reaches a share of the sum with `needed` of them. */
struct cutoff {
	u32 parts_per_million;
	u64 least, needed;
};

struct summary {
	u64 sum, largest, largest_head, counts, functions;
	struct cutoff cutoffs[SUMMARY_CUTOFFS];
};

void summary_compute(const struct source_profile *profile, struct summary *summary);

/* The least count needed to reach that share, or the next of the cutoffs. */
u64 summary_threshold(const struct summary *summary, u32 parts_per_million);

static inline u64 summary_cold_threshold(const struct summary *summary,
					 const struct threshold_settings *settings)
{
	return settings->cold_count != NO_LIMIT ? settings->cold_count :
						  summary_threshold(summary, settings->cold_cutoff);
}

static inline u64 summary_hot_threshold(const struct summary *summary,
					const struct threshold_settings *settings)
{
	return settings->hot_count != NO_LIMIT ? settings->hot_count :
						 summary_threshold(summary, settings->hot_cutoff);
}

/*
 * Samples for each line, in the least dense of the functions that make up @parts_per_million of
 * all counts.
 */
double summary_density(const struct source_profile *profile, u64 parts_per_million);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the candidates for branch misses off recorded paths. Position 0 of a sample is the target
 * of its newest entry.
 */
#ifndef PROFGEN_MISS_PATHS_H
#define PROFGEN_MISS_PATHS_H

#include <profgen/skid/miss_fit.h>

/* What the branch stacks of an event are like, which no attribute tells. */
struct stack_traits {
	u64 samples; /* inexact ones with a path */
	u64 apart;   /* of those, the ones whose IP does not follow the newest entry */
	bool has_flags, frozen;
};

void miss_paths_classify(struct branch_path *path, const sample_table *samples,
			 struct stack_traits *traits);

/* Adds @row to @fit. False if it has no path to speak of. */
bool miss_paths_add(struct miss_fit *fit, struct branch_path *path,
		    const struct stack_traits *traits, const struct sample_count *row);

#endif

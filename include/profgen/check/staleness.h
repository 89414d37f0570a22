/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of a profile a compiler can still match to the source of a new build. */
#ifndef PROFGEN_STALENESS_H
#define PROFGEN_STALENESS_H

#include <profgen/check/outline.h>

enum misfit {
	MISFIT_LINES,
	MISFIT_CHECKSUM,
	MISFIT_GONE,
	MISFIT_UNDESCRIBED,
};

struct stale_function {
	const char *name; /* or NULL; it belongs to an outline */
	u64 guid;
	u64 weight, stale_weight; /* sums of its lines' counts */
	u64 calls, stale_calls;
	enum misfit misfit;
};

/* A zeroed one is empty. */
struct staleness {
	VECTOR(struct stale_function) functions; /* those with stale weight; the most first */
	u64 weight, stale_weight;
	u64 undescribed_weight; /* of the stale weight */
	u64 calls, stale_calls;
	size_t profiled; /* functions with any weight */
};

/* Sorts the points of @profile. */
void staleness_find(struct staleness *staleness, struct outline *profile,
		    const struct outline *build);

#endif

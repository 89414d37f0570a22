/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up the overlapping ranges of a raw profile. */
#ifndef PROFGEN_RANGE_SUM_H
#define PROFGEN_RANGE_SUM_H

#include <profgen/function_index.h>
#include <profgen/raw_profile.h>

/* Each instruction that starts in [start, end) ran `count` times. */
struct stretch {
	u64 start, end, count;
};

typedef VECTOR(struct stretch) stretch_vector;

/* Which code that did not run gets stretches too, with the count 0. */
enum zero_fill {
	FILL_NOTHING,
	FILL_ENTERED_FUNCTIONS,
	FILL_ALL_FUNCTIONS,
};

/* Sets @sum to disjoint stretches, by address. False when memory runs out. */
__must_check bool range_sum(const raw_table *ranges, const struct function_index *index,
			    enum zero_fill fill, stretch_vector *sum);

#endif

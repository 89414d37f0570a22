/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up the overlapping ranges of a raw profile. */
#ifndef PROFGEN_RANGE_SUM_H
#define PROFGEN_RANGE_SUM_H

#include <profgen/address/raw_profile.h>
#include <profgen/symbols/function_index.h>

/* Each instruction that starts in [start, end) ran `count` times. */
struct range_count {
	u64 start, end, count;
};

typedef VECTOR(struct range_count) range_count_vector;

/* Which code that did not run gets ranges too, with the count 0. */
enum zero_fill {
	FILL_NOTHING,
	FILL_ENTERED_FUNCTIONS,
	FILL_ALL_FUNCTIONS,
};

/* Sets @sum to disjoint ranges, by address. */
void range_sum(const raw_table *ranges, const struct function_index *index, enum zero_fill fill,
	       range_count_vector *sum);

#endif

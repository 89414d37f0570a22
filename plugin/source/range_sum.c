// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>
#include <profgen/source/range_sum.h>

/* Where the sum changes. Zero-filled code is covered by ranges of count 0. */
struct step {
	u64 address, count;
	int cover; /* 1 where a range starts, -1 past its end */
};

typedef VECTOR(struct step) step_vector;

static void add_extent(step_vector *steps, u64 start, u64 end, u64 count)
{
	if (start >= end)
		return;
	vector_push(steps, (struct step){ start, count, 1 });
	vector_push(steps, (struct step){ end, count, -1 });
}

/* The lines that did not run, in a function that did, tell the compiler what is cold. */
static void add_zeros(step_vector *steps, const raw_table *ranges,
		      const struct function_index *index, enum zero_fill fill)
{
	bool *entered __free = memory_calloc(index->functions.count + 1, sizeof(*entered));

	table_for_each(range, ranges)
		function_index_mark(index, range->key.from, entered);
	for (size_t i = 0; i < index->functions.count; i++) {
		if (!entered[i] && fill != FILL_ALL_FUNCTIONS)
			continue;
		vector_for_each(extent, &index->functions.items[i].extents)
			add_extent(steps, extent->start, extent->end, 0);
	}
}

void range_sum(const raw_table *ranges, const struct function_index *index, enum zero_fill fill,
	       range_count_vector *sum)
{
	step_vector steps __vector = {};
	s64 wraps = 0, cover = 0;
	u64 count = 0;

	table_for_each(range, ranges)
		add_extent(&steps, range->key.from, saturating_add(range->key.to, 1), range->count);
	if (fill != FILL_NOTHING)
		add_zeros(&steps, ranges, index, fill);
	vector_sort_by(&steps, address, u64_order);
	sum->count = 0;
	for (size_t i = 0; i + 1 < steps.count; i++) {
		const struct step *step = &steps.items[i];

		if (step->cover > 0)
			wraps += __builtin_add_overflow(count, step->count, &count);
		else
			wraps -= __builtin_sub_overflow(count, step->count, &count);
		cover += step->cover;
		if (cover && step->address < step[1].address &&
		    (count || wraps || fill != FILL_NOTHING))
			vector_push(sum, (struct range_count){ step->address, step[1].address,
							       wraps ? UINT64_MAX : count });
	}
}

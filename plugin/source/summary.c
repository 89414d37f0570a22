// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/summary.h>

#define MILLION 1000000

static u64 share_of(u64 sum, u64 parts_per_million)
{
	return sum / MILLION * parts_per_million + sum % MILLION * parts_per_million / MILLION;
}

static void gather_counts(const struct instance *instance, u64_vector *counts)
{
	vector_for_each(line, &instance->lines)
		vector_push(counts, line->count);
	vector_for_each(inlined, &instance->inlined)
		gather_counts(*inlined, counts);
}

static void summarize(const struct source_profile *profile, struct summary *summary)
{
	static const u32 shares[SUMMARY_CUTOFFS] = {
		10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
		800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
	};
	u64_vector counts __vector = {};

	*summary = (struct summary){ .functions = profile->functions.count };
	vector_for_each(function, &profile->functions) {
		summary->largest_head = max(summary->largest_head, (*function)->head);
		gather_counts(*function, &counts);
	}
	vector_sort(&counts, u64_order);
	vector_for_each(count, &counts) {
		accumulate(&summary->sum, *count);
		summary->largest = *count;
	}
	summary->counts = counts.count;

	u64 sum = 0, least = 0;
	size_t left = counts.count;

	for (int i = 0; i < SUMMARY_CUTOFFS; i++) {
		u64 wanted = share_of(summary->sum, shares[i]);

		/* Equal counts are taken together. */
		while (left && (sum < wanted || (sum && counts.items[left - 1] == least))) {
			least = counts.items[--left];
			accumulate(&sum, least);
		}
		summary->cutoffs[i] = (struct cutoff){ shares[i], least, counts.count - left };
	}
}

/* Many cool contexts can make one hot function. */
void summary_compute(const struct source_profile *profile, struct summary *summary)
{
	struct source_profile merged __cleanup(source_profile_deinit) = {};

	if (!profile->bracketed) {
		summarize(profile, summary);
		return;
	}
	vector_for_each(function, &profile->functions)
		source_profile_add(&merged, *function);
	summarize(&merged, summary);
}

u64 summary_threshold(const struct summary *summary, u32 parts_per_million)
{
	const struct cutoff *cutoff = summary->cutoffs;

	while (cutoff->parts_per_million < parts_per_million)
		cutoff++;
	return cutoff->least;
}

struct density {
	double value;
	u64 sum;
};

static int density_order(const void *left, const void *right)
{
	const struct density *a = left, *b = right;

	return compare(b->value, a->value) ?: compare(a->sum, b->sum);
}

double summary_density(const struct source_profile *profile, u64 parts_per_million)
{
	VECTOR(struct density) densities __vector = {};
	u64_vector counts __vector = {};
	u64 all = 0, covered = 0;
	double density = 0;

	vector_for_each(function, &profile->functions) {
		u64 sum = 0;

		counts.count = 0;
		gather_counts(*function, &counts);
		vector_for_each(count, &counts)
			accumulate(&sum, *count);
		if (sum)
			vector_push(&densities,
				    (struct density){ (double)sum / (double)counts.count, sum });
		accumulate(&all, sum);
	}
	vector_sort(&densities, density_order);
	vector_for_each(function, &densities) {
		if ((double)covered >= (double)all * (double)parts_per_million / MILLION)
			break;
		accumulate(&covered, function->sum);
		density = function->value;
	}
	return density;
}

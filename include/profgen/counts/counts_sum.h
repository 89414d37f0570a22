/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds one set of counts to another. This is associative and commutative, up to the order that
 * counts_sort() removes, and it saturates. The sum is what would have been counted had only
 * the needs of a mask been asked for.
 */
#ifndef PROFGEN_COUNTS_SUM_H
#define PROFGEN_COUNTS_SUM_H

#include <profgen/counts/mask.h>

/* The name of a place in run-time code that held different functions in different recordings. */
#define AMBIGUOUS_NAME "[several functions]"

/*
 * Fails where an event, or a kernel without a build ID, is not the same thing in both. @sum is
 * then fit only for counts_deinit(). It keeps no pointer into @term, and takes no selections or
 * depths. Of an event with no needs, only its name and `seen` remain.
 */
__must_check struct error *counts_add(struct counts *sum, const struct counts *term, u64 weight,
				      struct mask mask);

/*
 * Whether the totals of samples, of periods and of branches are each below 2^63, as are the periods
 * of each branch. Then nothing has saturated, and no sum of rows can, even in a format whose
 * numbers are signed.
 */
bool counts_fit(const struct counts *counts);

#endif

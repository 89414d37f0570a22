/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adds one set of counts to another. This is associative and commutative, up to the order that
 * counts_sort() removes, and it saturates. It can leave out detail on the way: the sum is then what
 * would have been counted had only the rest been asked for.
 */
#ifndef PROFGEN_COUNTS_SUM_H
#define PROFGEN_COUNTS_SUM_H

#include <profgen/counts/counts.h>

/* What to keep of an event. With neither samples nor branches, only its name and `seen` remain. */
struct detail {
	bool samples, callers, names, selections;
	bool last_branch, path;
	bool branches, depth, contexts;
};

struct addition {
	u64 weight;
	/* Also the objects that nothing refers to, so that an empty sum gets the same numbers. */
	bool all_objects;
	struct detail (*detail)(const void *owner, const struct event *event);
	const void *owner;
};

/* The name of a place in run-time code that held different functions in different recordings. */
#define AMBIGUOUS_NAME "[several functions]"

/*
 * Fails where an event, or a kernel without a build ID, is not the same thing in both. @sum is
 * then fit only for counts_deinit(). It keeps no pointer into @term but those of selections.
 */
__must_check struct error *counts_add(struct counts *sum, const struct counts *term,
				      const struct addition *how);

/*
 * Whether the totals of samples, of periods and of branches are each below 2^63, as are the periods
 * of each branch. Then nothing has saturated, and no sum of rows can, even in a format whose
 * numbers are signed.
 */
bool counts_fit(const struct counts *counts);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The counts of some events, split in one pass among the objects that they bear on. The profile of
 * an object then costs as much as its own rows, however many others a folder has.
 */
#ifndef PROFGEN_OBJECT_ROWS_H
#define PROFGEN_OBJECT_ROWS_H

#include <profgen/address/hit.h>
#include <profgen/address/profiled_binary.h>
#include <profgen/counts/account.h>

/* A frame, and the weight of all the stacks that hold it. */
struct frame_weight {
	u32 frame;
	u64 weight;
};

/* Rows keep the order that they have in the counts. */
struct object_rows {
	VECTOR(const struct branch_count *) branches; /* with either end in it */
	VECTOR(const struct context_count *) contexts;
	hit_vector hits;
	size_t timed_hits;	       /* those of events that measure time, which come first */
	const struct frame_tree *tree; /* of the hits */
	VECTOR(struct frame_weight) frames; /* that have a caller; innermost first */
	u64 hits_elsewhere;		    /* in samples */
	/*
	 * Where periods vary, a row weighs their sum, and these two have an item for each. Else it
	 * weighs its count, and `sample_weight` is 0.
	 */
	VECTOR(struct branch_weight) branch_weights;
	u64_vector context_weights;
	double sample_weight; /* the mean */
};

static inline u64 object_rows_hit_weight(const struct object_rows *rows, const struct hit *hit)
{
	return rows->sample_weight > 0 ? hit->period : hit->samples;
}

/* @row points into `branches`. */
static inline struct branch_weight object_rows_branch_weight(const struct object_rows *rows,
							     const struct branch_count *const *row)
{
	if (rows->sample_weight > 0)
		return rows->branch_weights.items[row - rows->branches.items];
	return (struct branch_weight){ (*row)->count, (*row)->mispredictions };
}

/* @row points into `contexts`. */
static inline u64 object_rows_context_weight(const struct object_rows *rows,
					     const struct context_count *const *row)
{
	return rows->sample_weight > 0 ? rows->context_weights.items[row - rows->contexts.items] :
					 (*row)->count;
}

/* A zeroed one is not filled yet. */
struct rows_by_object {
	/* Set first, to fill only one item, at index 0, for its objects. */
	const struct profiled_binary *only;
	bool by_period;			/* set first too */
	VECTOR(struct object_rows) all; /* else there is one for each object */
};

void rows_by_object_deinit(struct rows_by_object *by_object);

/* Adds the branches and contexts.  */
void rows_by_object_add_branches(struct rows_by_object *by_object, const struct counts *counts,
				 const event_vector *events);

/* Adds @hits, of which the first @timed measure time, and their stacks. @tree must outlive it. */
void rows_by_object_add_hits(struct rows_by_object *by_object, const struct frame_tree *tree,
			     const hit_vector *hits, size_t timed);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The counts of some events, split in one pass among the objects that they bear on. The profile of
 * an object then costs as much as its own rows, however many others --output-dir has.
 */
#ifndef PROFGEN_OBJECT_COUNTS_H
#define PROFGEN_OBJECT_COUNTS_H

#include <profgen/address/hit.h>
#include <profgen/address/profiled_binary.h>
#include <profgen/counts/account.h>

/* A frame, and the weight of all the stacks that hold it. */
struct frame_weight {
	u32 frame;
	u64 weight;
};

/* Rows keep the order that they have in the counts. */
struct object_counts {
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

static inline u64 object_counts_hit_weight(const struct object_counts *own, const struct hit *hit)
{
	return own->sample_weight > 0 ? hit->period : hit->samples;
}

/* @row points into `branches`. */
static inline struct branch_weight
object_counts_branch_weight(const struct object_counts *own, const struct branch_count *const *row)
{
	if (own->sample_weight > 0)
		return own->branch_weights.items[row - own->branches.items];
	return (struct branch_weight){ (*row)->count, (*row)->mispredictions };
}

/* @row points into `contexts`. */
static inline u64 object_counts_context_weight(const struct object_counts *own,
					       const struct context_count *const *row)
{
	return own->sample_weight > 0 ? own->context_weights.items[row - own->contexts.items] :
					(*row)->count;
}

/* A zeroed one is not filled yet. */
struct counts_by_object {
	/* Set first, to fill only one item, at index 0, for its objects. */
	const struct profiled_binary *only;
	bool by_period;			  /* set first too */
	VECTOR(struct object_counts) all; /* else there is one for each object */
};

void counts_by_object_deinit(struct counts_by_object *split);

/* Adds the branches and contexts.  */
void counts_by_object_add_branches(struct counts_by_object *split, const struct counts *counts,
				   const event_vector *events);

/* Adds @hits, of which the first @timed measure time, and their stacks. @tree must outlive it. */
void counts_by_object_add_hits(struct counts_by_object *split, const struct frame_tree *tree,
			       const hit_vector *hits, size_t timed);

#endif

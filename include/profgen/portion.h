/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The counts of some events, dealt out in one pass to the objects that they bear on. The profile of
 * an object then costs as much as its own rows, however many others a folder has.
 */
#ifndef PROFGEN_PORTION_H
#define PROFGEN_PORTION_H

#include <profgen/skid.h>
#include <profgen/subject.h>

/* A frame, and the weight of all the stacks that hold it. */
struct passage {
	u32 frame;
	u64 weight;
};

/* Rows keep the order that they have in the counts. */
struct portion {
	VECTOR(const struct branch_count *) branches; /* with either end in it */
	VECTOR(const struct context_count *) contexts;
	hit_vector hits;
	size_t timed_hits;		 /* those of events that measure time, which come first */
	VECTOR(struct passage) passages; /* that have a caller; innermost first */
	u64 hits_elsewhere;		 /* in samples */
	/*
	 * Where periods vary, a row weighs their sum, and these two have an item for each. Else it
	 * weighs its count, and `sample_weight` is 0.
	 */
	VECTOR(struct branch_weight) branch_weights;
	u64_vector context_weights;
	double sample_weight; /* the mean */
};

static inline u64 portion_hit_weight(const struct portion *portion, const struct hit *hit)
{
	return portion->sample_weight > 0 ? hit->period : hit->samples;
}

/* @row points into `branches`. */
static inline struct branch_weight portion_branch_weight(const struct portion *portion,
							 const struct branch_count *const *row)
{
	if (portion->sample_weight > 0)
		return portion->branch_weights.items[row - portion->branches.items];
	return (struct branch_weight){ (*row)->count, (*row)->mispredictions };
}

/* @row points into `contexts`. */
static inline u64 portion_context_weight(const struct portion *portion,
					 const struct context_count *const *row)
{
	return portion->sample_weight > 0 ?
		       portion->context_weights.items[row - portion->contexts.items] :
		       (*row)->count;
}

/* A zeroed one is not dealt yet. */
struct portions {
	const struct subject *only; /* set first to deal one portion, at index 0, for its objects */
	bool ignore_periods;	    /* set first too */
	VECTOR(struct portion) all; /* else there is one for each object */
	struct account account;	    /* of the skid and the periods */
};

void portions_deinit(struct portions *portions);

/* Deals the branches and contexts. False when memory runs out. */
__must_check bool portions_deal_branches(struct portions *portions, const struct counts *counts,
					 const event_vector *events);

/* Deals the samples, corrected for skid, and their stacks. */
__must_check struct error *portions_deal_hits(struct portions *portions, struct counts *counts,
					      const event_vector *events, struct catalog *catalog,
					      const struct skid_settings *skid);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The counts of some events, dealt out in one pass to the objects that they bear on. The profile of
 * an object then costs as much as its own rows, however many others a folder has.
 */
#ifndef PROFGEN_PORTION_H
#define PROFGEN_PORTION_H

#include <profgen/skid.h>
#include <profgen/subject.h>

/* A frame, and the samples of all the stacks that hold it. */
struct passage {
	u32 frame;
	u64 samples;
};

/* Rows keep the order that they have in the counts. */
struct portion {
	VECTOR(const struct branch_count *) branches; /* with either end in it */
	VECTOR(const struct context_count *) contexts;
	hit_vector hits;
	VECTOR(struct passage) passages; /* that have a caller; innermost first */
	u64 hits_elsewhere;		 /* in samples */
};

/* A zeroed one is not dealt yet. */
struct portions {
	const struct subject *only; /* set first to deal one portion, at index 0, for its objects */
	VECTOR(struct portion) all; /* else there is one for each object */
	struct account account;	    /* of the skid */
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

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shares each inexact branch-miss sample among the branches that could have caused it.
 *
 * A suspect's weight is how prone its branch is to miss, times how likely a skid of its distance
 * is. Both are learnt from all the samples at once, by expectation-maximisation. The distances get
 * a free histogram, so that no shape of skid is assumed. A zeroed struct blame is empty.
 */
#ifndef PROFGEN_BLAME_H
#define PROFGEN_BLAME_H

#include <profgen/counts.h>

/* The longest skid that is considered, in instructions. */
#define MAX_SKID 64

enum charge {
	CHARGE_FLAGGED,	     /* the branch stack says that it was mispredicted */
	CHARGE_FELL_THROUGH, /* no branch stack lists these */
	CHARGE_TAKEN,	     /* and nothing more is known */
};

struct culprit {
	struct culprit_key {
		place_t place;
		u64 charge;
	} key;
	double exposure; /* how often the recorded paths pass it; 0 if there are none */
	double blamed;
	double proneness; /* on paths, the chance that one pass is a miss */
};

struct suspect {
	u32 culprit;
	u32 distance; /* instructions between it and the sampled one */
	float chance; /* that control went from it to there */
};

struct inquiry {
	const struct sample_count *row;
	size_t first, count; /* its suspects */
};

struct blame {
	TABLE(struct culprit) culprits;
	VECTOR(struct suspect) suspects;
	VECTOR(struct inquiry) inquiries;
	double skid[MAX_SKID];
};

void blame_deinit(struct blame *blame);

/* Starts the inquiry into @row, to which the suspects that follow belong. */
__must_check bool blame_open(struct blame *blame, const struct sample_count *row);

/* A @distance of MAX_SKID or more makes no suspect, and only adds the @exposure. */
__must_check bool blame_suspect(struct blame *blame, struct culprit_key key, size_t distance,
				double chance, double exposure);

void blame_learn(struct blame *blame);

/* After learning: relative to the other suspects of its inquiry, and above 0. */
static inline double blame_weight(const struct blame *blame, const struct suspect *suspect)
{
	return blame->culprits.items[suspect->culprit].proneness * blame->skid[suspect->distance] *
	       suspect->chance;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Divides rows of samples among destinations, in whole samples. What rounding takes from a place in
 * one row it gives back in a later one, so single samples too are shared fairly.
 */
#ifndef PROFGEN_APPORTION_H
#define PROFGEN_APPORTION_H

#include <profgen/address/hit.h>

struct offer {
	place_t place;
	u32 caller;
	double weight;
	size_t remainder; /* private, as is the next */
	u64 samples;
};

struct remainder {
	struct {
		place_t place;
	} key;
	double samples;
	double offered; /* only within apportioner_is_split() */
};

struct apportioner {
	hit_vector *hits;
	u64 moved, stayed;
	VECTOR(struct offer) offers; /* of the row in hand */
	TABLE(struct remainder) remainders;
};

void apportioner_deinit(struct apportioner *apportioner);

/* Offers the row in hand to a place. @weight is above 0. */
void apportioner_offer(struct apportioner *apportioner, place_t place, u32 caller, double weight);

/* Whether places were offered, but none has half of the weight. */
bool apportioner_is_split(struct apportioner *apportioner);

/* Turns @row into hits at the places offered, or at its own IP if none was. */
void apportioner_settle(struct apportioner *apportioner, const struct sample_count *row);

#endif

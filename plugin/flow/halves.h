/* SPDX-License-Identifier: GPL-2.0-only */
/* Measures the chance in an estimate, by dealing its samples into two halves and solving each. */
#ifndef PROFGEN_HALVES_H
#define PROFGEN_HALVES_H

#include "block_counts.h"

/* How many of @samples go to the first half. The same @seed gives the same. */
u64 halves_deal(u64 samples, u64 seed);

/* Sets the @weights of one half. For the second, they still hold those of the first. */
typedef void half_weigher(void *argument, bool second, struct flow_weights *weights);

/* The share of all the instructions run on which the counts of the two halves disagree. */
double halves_disagreement(const struct flow_graph *flow, half_weigher *weigh, void *argument);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* How much an estimate owes to chance: its samples are dealt into two halves, which are compared.
 */
#ifndef PROFGEN_HALVES_H
#define PROFGEN_HALVES_H

#include <profgen/flow/weighted_graph.h>

/* How many of @samples go to the first half. The same @seed gives the same. */
u64 halves_deal(u64 samples, u64 seed);

/* The share of all the instructions run on which the two disagree. */
double halves_disagreement(const struct flow_graph *flow, const struct flow_counts halves[2]);

#endif

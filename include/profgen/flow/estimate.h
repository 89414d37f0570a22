/* SPDX-License-Identifier: GPL-2.0-only */
/* Execution counts estimated from plain samples, for machines that record no branches. */
#ifndef PROFGEN_ESTIMATE_H
#define PROFGEN_ESTIMATE_H

#include <profgen/flow/weighted_graph.h>

/* Estimates are fractions of a sample, so they are multiplied by this before rounding. */
#define ESTIMATE_SCALE 100

/* Makes one estimate from hits that measure time, and adds one from hits of instructions. */
__must_check struct error *weighted_graph_estimate(struct weighted_graph *graph,
						   const struct profiled_binary *profiled,
						   struct account *account);

#endif

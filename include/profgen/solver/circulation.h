/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The most likely flow round a network, given that each arc's samples are Poisson with a mean of
 * its flow times its cost. As much flows into each node as out of it.
 */
#ifndef PROFGEN_CIRCULATION_H
#define PROFGEN_CIRCULATION_H

#include <profgen/base/vector.h>

struct arc {
	u32 from, to;	      /* two different nodes */
	double samples, cost; /* both above 0 */
	double flow;
};

typedef VECTOR(struct arc) arc_vector;

/*
 * Sets the flows. Each of the @nodes must be reachable from every other. False if that would take
 * much more than linear time, and then the flows mean nothing.
 */
__must_check bool circulation_solve(arc_vector *arcs, u32 nodes);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Solves for the potentials in a network of conductances, many times over for one shape. Nodes are
 * eliminated fewest neighbours first, which takes linear time on the graphs of structured code.
 * Node 0 is the ground, and every node must be connected to it. A zeroed laplacian is empty.
 */
#ifndef PROFGEN_LAPLACIAN_H
#define PROFGEN_LAPLACIAN_H

#include <profgen/base/table.h>

struct link {
	struct link_key {
		u32 low, high;
	} key;
	double conductance;
};

struct neighbour {
	u32 node, link;
};

struct pivot {
	u32 node, degree;
	double conductance; /* of all its links */
};

struct laplacian {
	TABLE(struct link) links;
	bool tangled; /* elimination would take far more than linear time, so there is no plan */

	/* The rest is private. */
	VECTOR(struct pivot) pivots;	     /* in order of elimination */
	VECTOR(struct neighbour) neighbours; /* of each pivot in turn */
	VECTOR(u32) fills;		     /* the link between each two of those */
};

void laplacian_deinit(struct laplacian *laplacian);

/* Finds or adds the link between two different nodes, and gives its index. */
u32 laplacian_link(struct laplacian *laplacian, u32 a, u32 b);

/* Call it once, after the last link. It adds links of its own. @job_size links set its budget. */
void laplacian_plan(struct laplacian *laplacian, u32 nodes, size_t job_size);

/* Turns the currents into the nodes, in @values, into potentials. Zeroes the conductances. */
void laplacian_solve(struct laplacian *laplacian, double *values);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sorts instructions by how long they hold up retirement, which is what a timer sees. That depends
 * less on what one does than on whether the instructions before it hide its latency.
 */
#ifndef PROFGEN_TIMING_H
#define PROFGEN_TIMING_H

#include <profgen/binary/flow_graph.h>

enum timing {
	TIMING_HIDDEN,	     /* arithmetic that is done by the time that it may retire */
	TIMING_CHAINED,	     /* arithmetic that waits for the latest result */
	TIMING_HIDDEN_LOAD,  /* it overlaps earlier work */
	TIMING_LOAD,	     /* it does not, but its address is known from the start */
	TIMING_CHAINED_LOAD, /* it waits for its address */
	TIMING_STORE,
	TIMING_FIRST, /* of a block: it pays for mispredictions and for the instruction cache */
	TIMING_JUMP,
	TIMING_CALL, /* or a return, or an indirect jump */
	TIMING_SLOW,
};

/* Fills in a byte for each instruction. @starts has the index of each block's first. */
void timings_find(u8 *timings, const u64_vector *starts, const struct flow_graph *graph,
		  const struct code *code);

#endif

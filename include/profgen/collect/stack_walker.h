/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the callers of a sample, and enters them in the tree of frames. */
#ifndef PROFGEN_STACK_WALKER_H
#define PROFGEN_STACK_WALKER_H

#include <profgen/collect/unwinder.h>

struct stack_walker {
	struct unwinder unwinder; /* needs its catalog; the rest starts zeroed */
	frame_vector frames;	  /* of the sample in hand, innermost first */
	place_t top;		  /* where that chain was taken, which a precise IP is not */
	size_t user_callers;	  /* the index in `frames` that follows the innermost user code */
	VECTOR(u32) previous;	  /* the numbers of the last stack, outermost first */
};

void stack_walker_deinit(struct stack_walker *walker);

/* Sets `frames` and `top` for the translator's sample, whose IP is at @ip. */
void stack_walker_read(struct stack_walker *walker, struct translator *translator,
		       struct event *event, place_t ip);

/* Gives the number of the innermost of those frames, or 0. */
u32 stack_walker_enter(struct stack_walker *walker, struct counts *counts);

#endif

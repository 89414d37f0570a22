/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the callers of a sample, and enters them in the tree of frames. */
#ifndef PROFGEN_STACK_WALKER_H
#define PROFGEN_STACK_WALKER_H

#include <profgen/unwinder.h>

struct stack_walker {
	struct unwinder unwinder; /* needs its catalog; the rest starts zeroed */
	frame_vector frames;	  /* of the sample in hand, innermost first */
	VECTOR(u32) previous;	  /* the numbers of the last stack, outermost first */
};

void stack_walker_deinit(struct stack_walker *walker);

/* Gives the number of the innermost caller of the translator's sample, or 0 if it has none. */
__must_check struct error *stack_walker_walk(struct stack_walker *walker,
					     struct translator *translator, struct event *event,
					     u32 *caller);

#endif

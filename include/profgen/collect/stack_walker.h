/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the callers of a sample, and enters them in the tree of frames. */
#ifndef PROFGEN_STACK_WALKER_H
#define PROFGEN_STACK_WALKER_H

#include <profgen/collect/unwinder.h>

/* What a run-time address became, beneath one caller and under one set of mappings. */
struct cached_frame {
	u64 address, address_space;
	u32 caller, is_return;
	u32 number; /* 0 if the row is empty */
};

struct stack_walker {
	struct unwinder unwinder;   /* needs its catalog; the rest starts zeroed */
	frame_vector frames;	    /* of the sample in hand, innermost first */
	place_t top;		    /* where that chain was taken, which a precise IP is not */
	size_t user_callers;	    /* the index in `frames` that follows the innermost user code */
	VECTOR(u32) previous;	    /* the numbers of the last stack, outermost first */
	struct cached_frame *cache; /* of a fixed size, from the first chain on */
};

void stack_walker_deinit(struct stack_walker *walker);

/* Sets `frames` and `top` for the translator's sample, whose IP is at @ip. */
void stack_walker_read(struct stack_walker *walker, struct translator *translator,
		       struct event *event, place_t ip);

/* Gives the number of the innermost of those frames, or 0. */
u32 stack_walker_enter(struct stack_walker *walker, struct counts *counts);

/*
 * Gives what those two would, but translates and looks up only the frames that no recent chain of
 * the same address space had. It leaves `frames` of no use.
 */
u32 stack_walker_find(struct stack_walker *walker, struct translator *translator,
		      struct event *event, place_t ip);

#endif

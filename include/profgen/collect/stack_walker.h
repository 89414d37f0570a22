/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the callers of a sample, and enters them in the tree of frames. */
#ifndef PROFGEN_STACK_WALKER_H
#define PROFGEN_STACK_WALKER_H

#include <profgen/collect/unwinder.h>

struct stack_walker {
	struct unwinder unwinder;   /* needs its catalog; the rest starts zeroed */
	frame_vector frames;	    /* of the sample in hand, innermost first */
	bool translated;	    /* `frames` has places, and not run-time addresses */
	place_t top;		    /* where that chain was taken, which a precise IP is not */
	size_t user_callers;	    /* the index in `frames` that follows the innermost user code */
	struct cached_frame *cache; /* of a fixed size, from the first chain on */
};

void stack_walker_deinit(struct stack_walker *walker);

/*
 * Sets `frames` and `top` for the translator's sample, whose IP is at @ip. Unless the caller
 * @needs_places, the frames may be left untranslated.
 */
void stack_walker_read(struct stack_walker *walker, struct translator *translator,
		       struct event *event, place_t ip, bool needs_places);

/*
 * Enters those frames in the counts, and gives the number of the innermost, or 0. Only the frames
 * that no recent chain had are translated and looked up.
 */
u32 stack_walker_enter(struct stack_walker *walker, struct translator *translator);

#endif

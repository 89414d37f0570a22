/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows a branch stack back in time from the call chain of its sample, undoing calls and returns,
 * so that each branch is counted under the callers of its moment. It sees one object at a time:
 * all else, and any address that starts no instruction, is "outside".
 */
#ifndef PROFGEN_CONTEXT_WALKER_H
#define PROFGEN_CONTEXT_WALKER_H

#include <profgen/binary/code.h>
#include <profgen/collect/branch_stack.h>
#include <profgen/collect/unwinder.h>
#include <profgen/counts/counts.h>

/* What the walk needs to know of an instruction. */
struct code_point {
	struct {
		place_t place;
	} key;
	u32 reach;    /* how far a straight run can go from it */
	u8 call_size; /* of the instruction before it, if that is a call */
	u8 kind;
	bool frameless; /* in a prologue or epilogue, where a call chain skips the caller */
	bool is_instruction : 1, known : 1;
};

/* A caller of the last call chain, and the frames before and after it was entered. */
struct entered_caller {
	place_t place;
	u32 outer, frame;
};

/* A zeroed one is ready. */
struct context_walker {
	TABLE(struct code_point) points;
	struct code_point *recent; /* of `points`, by their low bits: one load finds most */
	VECTOR(u32) suspended;	   /* the frame below each caller outside, outermost first */
	VECTOR(struct entered_caller) chain; /* outermost first */
};

void context_walker_deinit(struct context_walker *walker);

/*
 * Remembers, for one event, what undoing a branch under some callers led to. With `event` set, a
 * zeroed one is ready.
 */
struct context_cache {
	struct event *event;
	struct context_step *steps;
	size_t size;
};

void context_cache_deinit(struct context_cache *cache);

struct context_sample {
	const struct branch_stack *branches;
	const frame_vector *callers; /* innermost first */
	place_t top;		     /* where the call chain was taken */
	u64 period;		     /* which periods_expect() has been told of */
};

/* Counts @sample for the event of @cache, in the object of @share, whose code is @code. */
void context_walker_walk(struct context_walker *walker, struct counts *counts,
			 struct context_cache *cache, struct object_share *share, struct code *code,
			 const struct context_sample *sample);

#endif

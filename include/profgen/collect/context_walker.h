/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows a branch stack back in time from the call chain of its sample, undoing calls and returns,
 * so that each branch is counted under the callers of its moment. It sees one object at a time:
 * all else, and any address that starts no instruction, is "outside".
 */
#ifndef PROFGEN_CONTEXT_WALKER_H
#define PROFGEN_CONTEXT_WALKER_H

#include <profgen/binary/code.h>
#include <profgen/collect/branch_counter.h>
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

/* A zeroed one is ready. */
struct context_walker {
	TABLE(struct code_point) points;
	VECTOR(u32) stack;	   /* numbers of frames, outermost first; 0 for callers outside */
	struct code_point *recent; /* of `points`, by their low bits: one load finds most */
};

void context_walker_deinit(struct context_walker *walker);

struct two_stacks {
	const struct branch_stack *branches;
	const frame_vector *callers; /* innermost first */
	place_t top;		     /* where the call chain was taken */
};

/* Appends to @keys those of one sample in the object of @share, whose code is @code. */
void context_walker_walk(struct context_walker *walker, struct counts *counts,
			 struct object_share *share, struct code *code,
			 const struct two_stacks *stacks, context_keys *keys);

#endif

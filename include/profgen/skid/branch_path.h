/* SPDX-License-Identifier: GPL-2.0-only */
/* The code that ran just before a sample, read off its branch stack. */
#ifndef PROFGEN_BRANCH_PATH_H
#define PROFGEN_BRANCH_PATH_H

#include <profgen/address/hit.h>
#include <profgen/symbols/catalog.h>

/* Stands for the length of code that cannot be read. */
#define USUAL_BLOCK_LENGTH 5

/* The instructions from some place up to the first branch. It needs no symbols. */
struct path_block {
	struct {
		place_t start;
	} key;
	place_t last, end; /* its last instruction, and the byte after that */
	u32 first, count;  /* in `places`; none if the code is unknown, or is no code */
	u8 kind;	   /* of the last instruction */
	bool unknown;
};

/* One pass through a block, which ends early at the sampled IP or at an interrupt. */
struct path_step {
	place_t last; /* the last instruction that ran, or the sampled IP, which did not */
	u32 block;
	u32 length; /* how many instructions ran; a guess in unknown code */
	u32 entry;  /* if it ends in a taken branch, the number of that in the counts */
	u8 kind;    /* of the last instruction that ran */
};

struct branch_path {
	const struct counts *counts;
	struct frame_tree *frames;
	struct catalog *catalog;
	VECTOR(struct path_step) steps; /* the newest first */
	/* From the newest entry straight on to the IP; both 0 if no code leads that way. */
	size_t steps_to_ip, length_to_ip;

	/* The rest is private, and lasts from one sample to the next. */
	TABLE(struct path_block) blocks;
	VECTOR(place_t) places;
};

void branch_path_deinit(struct branch_path *path);

/* The result lasts until the next call of this or of branch_path_follow(). */
const struct path_block *branch_path_block(struct branch_path *path, place_t start);

/* Sets `steps`, back to @limit instructions before the newest target, or to the path's end. */
void branch_path_follow(struct branch_path *path, const struct sample_key *sample, size_t limit);

/* The instruction with @distance others between it and the IP, or 0 if that is not known. */
place_t branch_path_place(const struct branch_path *path, size_t distance);

/*
 * Gives the callers of @sample, which was just followed, at its newest target; 0 if the IP ran on
 * to where they cannot be told.
 */
u32 branch_path_callers(struct branch_path *path, const struct sample_key *sample);

/* Gives what that @caller was @length instructions before that target. */
u32 branch_path_rewind(const struct branch_path *path, long length, u32 caller);

#endif

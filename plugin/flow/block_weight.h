/* SPDX-License-Identifier: GPL-2.0-only */
/* What the samples in one block say of how often it ran. */
#ifndef PROFGEN_BLOCK_WEIGHT_H
#define PROFGEN_BLOCK_WEIGHT_H

#include "timing.h"

/* The block ran about samples / cost times. Scaling both down says so with less confidence. */
struct block_weight {
	double samples, cost;
	double fall_through; /* samples to the credit of that edge alone */
};

/* @samples has a number for each instruction, from an event that counts instructions. */
struct block_weight block_weight_of_instructions(const struct block *block, const u64 *samples);

/* The same for one that counts time. @expected_runs is the latest estimate, or 0. */
struct block_weight block_weight_of_time(const struct block *block, const u64 *samples,
					 const u8 *timings, double expected_runs);

#endif

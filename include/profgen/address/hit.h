/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples at the instruction that caused them, as far as that can be told. */
#ifndef PROFGEN_HIT_H
#define PROFGEN_HIT_H

#include <profgen/counts/counts.h>

/* Several hits may have the same place. */
struct hit {
	place_t ip;
	const char *command;
	u32 caller; /* a frame's number in the counts, or 0 */
	u64 samples, period;
};

typedef VECTOR(struct hit) hit_vector;

#endif

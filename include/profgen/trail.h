/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions that ran just before a sample, read off its recorded path. */
#ifndef PROFGEN_TRAIL_H
#define PROFGEN_TRAIL_H

#include <profgen/catalog.h>

struct waypoint {
	place_t place; /* 0 in code that we cannot read, whose length is a guess */
	u32 turn;      /* if it is a taken branch, its number in the counts */
	u8 kind;       /* enum instruction_kind */
};

/* The instructions from one place straight on to another, both included. */
struct stretch {
	struct stretch_key {
		place_t start, end;
	} key;
	bool read;
	u32 first, count; /* in `decoded`; none if no code can run that way */
};

struct trail {
	struct counts *counts;
	struct catalog *catalog;
	VECTOR(struct waypoint) steps; /* the newest first; the sampled IP is not among them */

	/* The rest is private, and lasts from one sample to the next. */
	TABLE(struct stretch) stretches;
	VECTOR(struct waypoint) decoded;
};

void trail_deinit(struct trail *trail);

/* Sets `steps`, to at most @limit. They end early where the path does, or makes no sense. */
__must_check struct error *trail_follow(struct trail *trail, const struct sample_key *sample,
					size_t limit);

/* Winds the stack above @caller back to the time of steps[@index]. */
__must_check bool trail_rewind_stack(const struct trail *trail, size_t index, u32 *caller);

#endif

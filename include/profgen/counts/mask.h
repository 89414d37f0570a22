/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a profile needs of each event. The collector counts what any profile needs, which can split
 * a row in several and so change how it is rounded. Each profile therefore reads the counts through
 * its own mask, and comes out as it would alone.
 */
#ifndef PROFGEN_MASK_H
#define PROFGEN_MASK_H

#include <profgen/counts/counts.h>

enum need {
	NEED_IPS = 1 << 0,
	NEED_BRANCHES = 1 << 1,
	NEED_BRANCH_DEPTH = 1 << 2, /* see struct branch_key */
	NEED_CALLERS = 1 << 3,
	NEED_LAST_BRANCH = 1 << 4, /* for inexact samples; so is the next */
	NEED_PATH = 1 << 5,
	NEED_NAMES = 1 << 6,	/* of commands, and of code that no file describes */
	NEED_CONTEXTS = 1 << 7, /* only with NEED_BRANCHES */
	NEED_THREADS = 1 << 8,
};

struct mask {
	unsigned int (*needs)(const void *owner, const struct event *event); /* enum need bits */
	const void *owner;
};

/* What the samples and contexts that a mask lets through refer to. */
struct reachable {
	bool *frames, *paths; /* by number */
	bool *names;	      /* by index */
};

void reachable_init(struct reachable *reachable, const struct counts *counts, struct mask mask);
void reachable_deinit(struct reachable *reachable);

/* @key without what @needs does not ask for. */
struct sample_key mask_key(const struct counts *counts, struct sample_key key, unsigned int needs);

/*
 * The sorted @samples as @needs would have counted them: the table itself if no key changes, and
 * else @spare, which starts empty.
 */
const sample_table *mask_samples(const struct counts *counts, const sample_table *samples,
				 unsigned int needs, sample_table *spare);

#endif

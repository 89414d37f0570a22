/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples at the instruction that caused them, as far as that can be told. */
#ifndef PROFGEN_HIT_H
#define PROFGEN_HIT_H

#include <profgen/counts/counts.h>

/* Several hits may have the same place. */
struct hit {
	place_t ip;
	const char *command;
	u32 caller; /* a number in a struct frame_tree, or 0 */
	u32 thread;
	u64 samples, period;
};

typedef VECTOR(struct hit) hit_vector;

/*
 * The frames of the counts, by their numbers, and after them those that only hits have: a sample
 * that is moved back over a return gains a caller. A frame is numbered after its caller.
 */
struct frame_tree {
	const struct counts *counts;
	TABLE(struct frame) added; /* the owner's to free */
};

static inline u32 frame_tree_size(const struct frame_tree *tree)
{
	return tree->counts->frames.count + tree->added.count;
}

static inline const struct frame_key *frame_tree_at(const struct frame_tree *tree, u32 number)
{
	size_t counted = tree->counts->frames.count;

	return number <= counted ? counts_frame(tree->counts, number) :
				   &tree->added.items[number - counted - 1].key;
}

/* Finds or adds a frame and returns its number. */
static inline u32 frame_tree_add(struct frame_tree *tree, struct frame_key key)
{
	const struct frame *frame = table_find(&tree->counts->frames, &key);

	if (frame)
		return frame - tree->counts->frames.items + 1;
	frame = table_get(&tree->added, &key);
	return tree->counts->frames.count + (frame - tree->added.items) + 1;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The frames of a call tree that a flame graph keeps, and the exact costs of their functions. */
#ifndef PROFGEN_FLAME_LAYOUT_H
#define PROFGEN_FLAME_LAYOUT_H

#include <profgen/view/call_tree.h>

/* The share of the whole that half a pixel stands for. No wider frame is left out. */
#define LEAST_VISIBLE (0.5 / 1180)

/* All the frames of one identity. */
struct flame_function {
	struct frame_identity key;
	u64 self;   /* with what is inlined into it, as in a report */
	u64 own;    /* without that */
	u64 total;  /* with all that it calls */
	u32 open;   /* how often it is on the path in hand */
	u32 number; /* for the writer's use */
};

typedef TABLE(struct flame_function) flame_function_table;

struct kept_frame {
	const struct tree_frame *frame;
	u64 start;    /* the weight to its left */
	u32 function; /* an index */
};

struct flame_layout {
	call_tree tree;
	VECTOR(struct kept_frame) frames;
	u64 total, least; /* weights */
	size_t left_out;
};

/*
 * Lays out `tree`, which is set, with about @most_frames. It adds to @functions, and replaces their
 * costs with those in this tree.
 */
void flame_layout_fill(struct flame_layout *layout, size_t most_frames,
		       flame_function_table *functions);
void flame_layout_deinit(struct flame_layout *layout);

#endif

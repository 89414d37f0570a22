/* SPDX-License-Identifier: GPL-2.0-only */
/* A call graph's stacks, merged from the outermost frame in: the shape of a flame graph. */
#ifndef PROFGEN_CALL_TREE_H
#define PROFGEN_CALL_TREE_H

#include <profgen/view/call_graph.h>

/* The share of the whole that half a pixel stands for. No wider frame is pruned. */
#define LEAST_VISIBLE (0.5 / 1180)

enum frame_style {
	STYLE_ROOT,
	STYLE_COMMAND,
	STYLE_USER,
	STYLE_KERNEL,
	STYLE_JIT,
	STYLE_INLINED,
	STYLE_THIN, /* stands for the frames that call_tree_prune() took out */
	STYLE_PART, /* no code, but the part of its parent's self cost that has the number `line` */
};

/* Frames under one parent are merged if all of this is the same. What is not used is zero. */
struct frame_identity {
	const char *name;
	const char *file; /* this and `line` tell overloads and static functions apart */
	u32 line, style;  /* an enum frame_style */
	u32 routine;	  /* its number plus 1, unless it is inlined */
	u32 at_line;	  /* this and `at_file` are the place within the function */
	const char *at_file;
};

struct known_identity {
	struct frame_identity key;
};

struct tree_frame {
	u32 identity;		 /* an index */
	u32 depth;		 /* 0 for the root, 1 for commands */
	u64 weight, self_weight; /* with all that it calls, and without */
	union {
		struct {
			u64 samples, self_samples;
		};
		struct { /* in a comparison by name */
			u64 old_weight, old_self_weight;
		};
	};
};

struct call_tree {
	VECTOR(struct tree_frame) frames; /* each before its parts, and then its callees by name */
	TABLE(struct known_identity) identities;
};

struct tree_settings {
	u32 column;
	/*
	 * A graph that is aligned with the tree's, or NULL. Lines move between builds, so functions
	 * then go by their names. Unless `by_name`, its stacks end in part 1 and the others in 0.
	 */
	const struct call_graph *old;
	bool by_name;		   /* and by nothing else, not even by being inlined */
	const bool *with_lines;	   /* for each routine, whether its lines are apart; or NULL */
	const u64_vector *threads; /* sorted IDs, or NULL. Each has the part of its index plus 1 */
};

const char *frame_style_name(enum frame_style style);

/* That of all the frames of @routine, without a place within it. */
struct frame_identity routine_identity(const struct call_graph *graph,
				       const struct routine *routine, bool by_name);

/* Fills a zeroed @tree, which borrows the graphs' names. */
void call_tree_fill(struct call_tree *tree, const struct call_graph *graph,
		    const struct tree_settings *settings);
void call_tree_deinit(struct call_tree *tree);

static inline const struct frame_identity *frame_identity_of(const struct call_tree *tree,
							     const struct tree_frame *frame)
{
	return &tree->identities.items[frame->identity].key;
}

/*
 * If @tree has over @most_frames, the thinnest stacks lose their middles. Each keeps the function
 * that was sampled, so self costs stay exact. Returns whether it did so.
 */
bool call_tree_prune(struct call_tree *tree, size_t most_frames);

/*
 * Adds the old weights of a comparison by name to the new, so that vanished code has a width.
 * Unless @absolute, both sides are scaled to one total first.
 */
void call_tree_blend(struct call_tree *tree, bool absolute);

#endif

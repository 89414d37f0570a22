/* SPDX-License-Identifier: GPL-2.0-only */
/* A call graph's stacks, merged from the outermost frame in: the shape of a flame graph. */
#ifndef PROFGEN_CALL_TREE_H
#define PROFGEN_CALL_TREE_H

#include <profgen/view/call_graph.h>

enum frame_style {
	STYLE_ROOT,
	STYLE_COMMAND,
	STYLE_USER,
	STYLE_KERNEL,
	STYLE_JIT,
	STYLE_INLINED
};

/* Overloads and static functions share their names, so the place of the source counts too. */
struct frame_identity {
	const char *name;
	const char *file; /* NULL for a root or command, and in a comparison, as lines move */
	u32 line, style;  /* an enum frame_style */
};

struct tree_frame {
	struct frame_identity identity;
	u32 depth;		 /* 0 for the root, 1 for commands */
	u64 weight, self_weight; /* with all that it calls, and without */
	union {
		struct {
			u64 samples, self_samples;
		};
		struct { /* in a comparison */
			u64 old_weight, old_self_weight;
		};
	};
};

/* Each frame comes before its callees, and those are sorted by name. */
typedef VECTOR(struct tree_frame) call_tree;

const char *frame_style_name(enum frame_style style);

/* Builds differ in what they inline, so @by_name gives all functions one style. */
struct frame_identity routine_identity(const struct call_graph *graph,
				       const struct routine *routine, bool by_name);

/*
 * Fills an empty @tree. @old is NULL, or a graph that is aligned with @graph. The tree borrows
 * their names. With @by_name, functions of one name are merged, and have no file or line.
 */
void call_tree_fill(call_tree *tree, const struct call_graph *graph,
		    const struct stack_choice *choice, const struct call_graph *old, bool by_name);

/*
 * Adds a comparison's old weights to the new, so that vanished code has a width. Unless @absolute,
 * both sides are scaled to one total first.
 */
void call_tree_blend(call_tree *tree, bool absolute);

#endif

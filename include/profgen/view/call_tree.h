/* SPDX-License-Identifier: GPL-2.0-only */
/* A call graph's stacks merged by name from the outermost frame in: the shape of a flame graph. */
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

struct tree_frame {
	const char *name;
	enum frame_style style;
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

struct call_tree {
	VECTOR(struct tree_frame) frames; /* each before its callees, and those by name */
};

const char *frame_style_name(enum frame_style style);

/* Builds differ in what they inline, so in a comparison all functions have one style. */
enum frame_style routine_style(const struct call_graph *graph, const struct routine *routine,
			       bool compared);

/*
 * @old is NULL, or a graph that is aligned with @graph. It borrows their names. Needs
 * call_tree_deinit() in any case.
 */
__must_check struct error *call_tree_init(struct call_tree *tree, const struct call_graph *graph,
					  const struct stack_choice *choice,
					  const struct call_graph *old);

/* Adds a comparison's old weights to the new, so that vanished code has a width. Unless @absolute,
 * both sides are scaled to one total first. */
void call_tree_blend(struct call_tree *tree, bool absolute);
void call_tree_deinit(struct call_tree *tree);

#endif

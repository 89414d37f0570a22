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
	u32 depth;	     /* 0 for the root, 1 for commands */
	u64 samples, weight; /* with all that it calls */
	u64 self_samples, self_weight;
};

struct call_tree {
	VECTOR(struct tree_frame) frames; /* each before its callees, and those by name */
};

/* It merges all columns, and borrows the graph's names. Needs call_tree_deinit() in any case. */
__must_check struct error *call_tree_init(struct call_tree *tree, const struct call_graph *graph);
void call_tree_deinit(struct call_tree *tree);

#endif

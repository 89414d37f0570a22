/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts by calling context, as a tree of calls. An instance here has no inlined copies: they are
 * children like any callee. The tree owns its nodes and their instances. A zeroed one is empty.
 */
#ifndef PROFGEN_CONTEXT_TREE_H
#define PROFGEN_CONTEXT_TREE_H

#include <profgen/base/arena.h>
#include <profgen/source/source_profile.h>

typedef VECTOR(struct context *) context_vector;

struct context {
	const char *name;
	u64 guid;
	struct location call_site; /* in the parent; zero below the root */
	struct context *parent;	   /* NULL for the root */
	context_vector children;   /* in LLVM's order, by which ties are broken */
	struct instance *instance; /* NULL if it has no counts */
	struct context *heir;	   /* where context_promote() has moved the instance */
	u64 size;		   /* see context_sizes.h */
	u32 function;		   /* its index in the tree's `functions` */
	bool has_size;
};

struct context_function {
	const char *key; /* its name */
	u64 guid;
};

struct indexed_child {
	struct child_key {
		const struct context *parent;
		u64 hash;
	} key;
	struct context *context;
};

struct context_tree {
	struct context root;
	context_vector all;
	/*
	 * Keeping children in order as they come is slow where there is one for each function.
	 * Those of the root are indexed instead, and so are all in a tree that will see no
	 * promotions.
	 */
	TABLE(struct indexed_child) index;
	bool only_grows;
	TABLE(struct context_function) functions;
	struct arena arena;
};

/* Contexts lie all over memory, so a loop over a long list fetches those that come next. */
static inline void context_prefetch(struct context *const *at, const context_vector *list)
{
	if (list->items + list->count - at <= 16)
		return;
	__builtin_prefetch(at[16]);
	__builtin_prefetch(&at[16]->has_size);
	__builtin_prefetch(at[8]->instance);
	__builtin_prefetch(at[8]->children.items);
	__builtin_prefetch(&at[8]->parent->parent);
	__builtin_prefetch(at[4]->parent->children.items);
	if (at[4]->instance)
		__builtin_prefetch(at[4]->instance->lines.items);
}

#define context_for_each(at, list)                                                                \
	for (struct context *const *at = (list)->items; at && at < (list)->items + (list)->count; \
	     context_prefetch(at++, list))

void context_tree_deinit(struct context_tree *tree);

/* Puts the indexed children in order, until another is added. */
void context_tree_sort(struct context_tree *tree);

/* The child for a call of the function @guid, or NULL. */
struct context *context_find(const struct context_tree *tree, const struct context *parent,
			     struct location call_site, u64 guid);

/* Each finds or adds. */
struct context *context_child(struct context_tree *tree, struct context *parent,
			      struct location call_site, const char *name);
struct context *context_at(struct context_tree *tree, const context_path *path);
struct instance *context_instance(struct context *context);

/* Sets @path to the last @depth frames of @context. */
void context_get_path(const struct context *context, u64 depth, context_path *path);

/*
 * Sorts @tree, and fills the empty @list with the contexts that have counts: by function, and then
 * level by level. @order lists all the functions, by index.
 */
void context_tree_list(struct context_tree *tree, const u64_vector *order, context_vector *list);

/* The best estimate of how often @context, which has an instance, was entered or called. */
u64 context_entries(const struct context *context);
u64 context_calls(const struct context *context);

/* Adds @context, with all below it, to the context of the same function that has no callers. */
void context_promote(struct context_tree *tree, struct context *context);

#endif

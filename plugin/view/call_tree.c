// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/call_tree.h>

/* Its index is its number, and 0 is the root. */
struct branch {
	struct branch_name {
		const char *name;
		u32 parent, style;
	} key;
	u64 samples, weight, self_samples, self_weight;
};

/* Where a node of the graph lies in the tree, under the command that last passed it. */
struct shortcut {
	u32 command, branch;
};

struct growth {
	const struct call_graph *graph;
	TABLE(struct branch) branches;
	struct shortcut *shortcuts;
	VECTOR(u32) pending;
};

static void growth_deinit(struct growth *growth)
{
	table_deinit(&growth->branches);
	free(growth->shortcuts);
	vector_deinit(&growth->pending);
}

static enum frame_style style_of(const struct call_graph *graph, const struct routine *routine)
{
	const struct object *object = routine_object(graph, routine);

	if (routine->key.inlined)
		return STYLE_INLINED;
	if (object->in_kernel)
		return STYLE_KERNEL;
	return object->kind == OBJECT_ANONYMOUS ? STYLE_JIT : STYLE_USER;
}

static bool descend(struct growth *growth, u32 *at, const char *name, enum frame_style style)
{
	struct branch_name key = { name, *at, style };
	struct branch *branch = table_get(&growth->branches, &key);

	if (branch)
		*at = branch - growth->branches.items;
	return branch;
}

static bool descend_address(struct growth *growth, u32 *at, u32 innermost)
{
	for (u32 site = site_outermost(growth->graph, innermost) + 1; site-- > innermost;) {
		const struct routine *routine = site_routine(growth->graph, site);

		if (!descend(growth, at, routine->name, style_of(growth->graph, routine)))
			return false;
	}
	return true;
}

static bool add_stack(struct growth *growth, const struct stack *stack)
{
	const struct node *nodes = growth->graph->nodes.items;
	u32 command = 0, node = stack->key.caller;

	if (!descend(growth, &command, stack->key.command, STYLE_COMMAND))
		return false;
	for (; node && growth->shortcuts[node].command != command; node = nodes[node].caller)
		if (!vector_push(&growth->pending, node))
			return false;

	u32 at = node ? growth->shortcuts[node].branch : command;

	while (growth->pending.count) {
		node = growth->pending.items[--growth->pending.count];
		if (!descend_address(growth, &at, nodes[node].site))
			return false;
		growth->shortcuts[node] = (struct shortcut){ command, at };
	}
	if (!descend_address(growth, &at, stack->key.site))
		return false;
	accumulate(&growth->branches.items[at].self_samples, stack->samples);
	accumulate(&growth->branches.items[at].self_weight, stack->weight);
	return true;
}

static void sum_upwards(struct growth *growth)
{
	for (size_t i = growth->branches.count; i--;) {
		struct branch *branch = &growth->branches.items[i],
			      *parent = &growth->branches.items[branch->key.parent];

		accumulate(&branch->samples, branch->self_samples);
		accumulate(&branch->weight, branch->self_weight);
		if (i) {
			accumulate(&parent->samples, branch->samples);
			accumulate(&parent->weight, branch->weight);
		}
	}
}

struct child_entry {
	const struct branch *branch;
	u32 depth;
};

static int child_order(const void *left, const void *right)
{
	const struct branch_name *a = &((const struct child_entry *)left)->branch->key,
				 *b = &((const struct child_entry *)right)->branch->key;

	return strcmp(b->name, a->name) ?: compare(b->style, a->style);
}

static bool flatten(struct call_tree *tree, const struct growth *growth)
{
	const struct branch *branches = growth->branches.items;
	size_t count = growth->branches.count;
	u32 *first_child __free = calloc(count, sizeof(*first_child));
	u32 *next_sibling __free = calloc(count, sizeof(*next_sibling));
	VECTOR(struct child_entry) due __vector = {};

	if (!first_child || !next_sibling || !vector_reserve(&tree->frames, count) ||
	    !vector_push(&due, (struct child_entry){ branches, 0 }))
		return false;
	for (size_t i = 1; i < count; i++) {
		next_sibling[i] = first_child[branches[i].key.parent];
		first_child[branches[i].key.parent] = i;
	}
	while (due.count) {
		struct child_entry next = due.items[--due.count];
		const struct branch *branch = next.branch;
		struct tree_frame frame = { branch->key.name,	branch->key.style,
					    next.depth,		branch->samples,
					    branch->weight,	branch->self_samples,
					    branch->self_weight };
		size_t start = due.count;

		if (!vector_push(&tree->frames, frame))
			return false;
		for (u32 child = first_child[branch - branches]; child; child = next_sibling[child])
			if (!vector_push(&due,
					 (struct child_entry){ &branches[child], next.depth + 1 }))
				return false;
		qsort(&due.items[start], due.count - start, sizeof(*due.items), child_order);
	}
	return true;
}

struct error *call_tree_init(struct call_tree *tree, const struct call_graph *graph)
{
	struct growth growth __cleanup(growth_deinit) = {
		.graph = graph, .shortcuts = calloc(graph->nodes.count, sizeof(*growth.shortcuts))
	};
	u32 root = 0;

	*tree = (struct call_tree){};
	if (!growth.shortcuts || !descend(&growth, &root, "all", STYLE_ROOT))
		return &error_no_memory;
	table_for_each(stack, &graph->stacks)
		if (!add_stack(&growth, stack))
			return &error_no_memory;
	sum_upwards(&growth);
	return flatten(tree, &growth) ? NULL : &error_no_memory;
}

void call_tree_deinit(struct call_tree *tree)
{
	vector_deinit(&tree->frames);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/call_tree.h>

#define PREFETCH_DISTANCE 8
#define BLENDED_TOTAL 1e9

/* Its index is its number, and 0 is the root. */
struct tree_entry {
	struct tree_key {
		u32 parent, identity;
	} key;
	u64 samples, weight, self_samples, self_weight;
};

/* Where a node of the graph lies in the tree, under the command that last passed it. */
struct shortcut {
	u32 command, entry;
};

struct known_identity {
	struct frame_identity key;
};

struct tree_builder {
	const struct call_graph *graph; /* in hand */
	bool compared, by_name;
	TABLE(struct tree_entry) entries;
	TABLE(struct known_identity) identities; /* the root's is number 0 */
	u32 *routines;				 /* the identity of each, or 0 until it is met */
	struct shortcut *shortcuts;
	VECTOR(u32) pending;
};

static void builder_deinit(struct tree_builder *builder)
{
	table_deinit(&builder->entries);
	table_deinit(&builder->identities);
	vector_deinit(&builder->pending);
}

const char *frame_style_name(enum frame_style style)
{
	static const char *const names[] = {
		[STYLE_ROOT] = "root",	   [STYLE_COMMAND] = "command", [STYLE_USER] = "user",
		[STYLE_KERNEL] = "kernel", [STYLE_JIT] = "JIT",		[STYLE_INLINED] = "inlined",
	};

	return names[style];
}

static enum frame_style routine_style(const struct call_graph *graph, const struct routine *routine)
{
	const struct object *object = routine_object(graph, routine);

	if (routine->key.inlined)
		return STYLE_INLINED;
	if (object->in_kernel)
		return STYLE_KERNEL;
	return object->kind == OBJECT_ANONYMOUS ? STYLE_JIT : STYLE_USER;
}

struct frame_identity routine_identity(const struct call_graph *graph,
				       const struct routine *routine, bool by_name)
{
	if (by_name)
		return (struct frame_identity){ .name = routine->name, .style = STYLE_USER };
	return (struct frame_identity){ routine->name, routine->file, routine->line,
					routine_style(graph, routine) };
}

static u32 identity_number(struct tree_builder *builder, struct frame_identity identity)
{
	const struct known_identity *known = table_get(&builder->identities, &identity);

	return known - builder->identities.items;
}

static u32 descend(struct tree_builder *builder, u32 parent, u32 identity)
{
	struct tree_key key = { parent, identity };
	struct tree_entry *entry = table_get(&builder->entries, &key);

	return entry - builder->entries.items;
}

static u32 descend_address(struct tree_builder *builder, u32 at, u32 innermost)
{
	const struct call_graph *graph = builder->graph;

	for (u32 site = site_outermost(graph, innermost) + 1; site-- > innermost;) {
		u32 *identity = &builder->routines[graph->sites.items[site].routine];

		if (!*identity)
			*identity = identity_number(
				builder, routine_identity(graph, site_routine(graph, site),
							  builder->by_name));
		at = descend(builder, at, *identity);
	}
	return at;
}

static void add_stack(struct tree_builder *builder, const struct stack *stack, bool is_old)
{
	const struct node *nodes = builder->graph->nodes.items;
	u32 node = stack->key.caller;
	u32 command = descend(
		builder, 0,
		identity_number(builder, (struct frame_identity){ .name = stack->key.command,
								  .style = STYLE_COMMAND }));

	for (; node && builder->shortcuts[node].command != command; node = nodes[node].caller)
		vector_push(&builder->pending, node);

	u32 at = node ? builder->shortcuts[node].entry : command;

	while (builder->pending.count) {
		node = builder->pending.items[--builder->pending.count];
		at = descend_address(builder, at, nodes[node].site);
		builder->shortcuts[node] = (struct shortcut){ command, at };
	}
	at = descend_address(builder, at, stack->key.site);

	struct tree_entry *entry = &builder->entries.items[at];

	/* The old weight takes the place of the samples, as in struct tree_frame. */
	accumulate(is_old ? &entry->self_samples : &entry->self_weight, stack->weight);
	if (!builder->compared)
		accumulate(&entry->self_samples, stack->samples);
}

static void add_graph(struct tree_builder *builder, const struct call_graph *graph,
		      const struct stack_choice *choice, bool is_old)
{
	builder->graph = graph;
	builder->routines = memory_calloc(graph->routines.count, sizeof(*builder->routines));
	builder->shortcuts = memory_calloc(graph->nodes.count, sizeof(*builder->shortcuts));
	column_for_each(stack, graph, choice->column) {
		if (!stack_is_chosen(stack, choice))
			continue;
		if (vector_last(&graph->stacks) - stack >= PREFETCH_DISTANCE) {
			u32 node = stack[PREFETCH_DISTANCE].key.caller;

			__builtin_prefetch(&builder->shortcuts[node]);
			__builtin_prefetch(&graph->nodes.items[node]);
		}
		add_stack(builder, stack, is_old);
	}
	free(builder->shortcuts);
	free(builder->routines);
}

static void sum_upwards(struct tree_builder *builder)
{
	for (size_t i = builder->entries.count; i--;) {
		struct tree_entry *entry = &builder->entries.items[i],
				  *parent = &builder->entries.items[entry->key.parent];

		accumulate(&entry->samples, entry->self_samples);
		accumulate(&entry->weight, entry->self_weight);
		if (i) {
			accumulate(&parent->samples, entry->samples);
			accumulate(&parent->weight, entry->weight);
		}
	}
}

struct child_entry {
	const struct tree_entry *entry;
	const struct frame_identity *identity;
	u32 depth;
};

static int child_order(const void *left, const void *right)
{
	const struct frame_identity *a = ((const struct child_entry *)left)->identity,
				    *b = ((const struct child_entry *)right)->identity;

	return first_of(strcmp(b->name, a->name), compare(b->style, a->style),
			strcmp(b->file ?: "", a->file ?: ""), compare(b->line, a->line));
}

static void flatten(call_tree *tree, const struct tree_builder *builder)
{
	const struct tree_entry *entries = builder->entries.items;
	const struct known_identity *identities = builder->identities.items;
	size_t count = builder->entries.count;
	u32 *first_child __free = memory_calloc(count, sizeof(*first_child));
	u32 *next_sibling __free = memory_calloc(count, sizeof(*next_sibling));
	VECTOR(struct child_entry) due __vector = {};

	vector_reserve(tree, count);
	vector_push(&due, (struct child_entry){ entries, &identities->key, 0 });
	for (size_t i = 1; i < count; i++) {
		next_sibling[i] = first_child[entries[i].key.parent];
		first_child[entries[i].key.parent] = i;
	}
	while (due.count) {
		struct child_entry next = due.items[--due.count];
		const struct tree_entry *entry = next.entry;
		struct tree_frame frame = { *next.identity,
					    next.depth,
					    entry->weight,
					    entry->self_weight,
					    { { entry->samples, entry->self_samples } } };
		size_t start = due.count;

		vector_push(tree, frame);
		for (u32 child = first_child[entry - entries]; child; child = next_sibling[child])
			vector_push(&due, (struct child_entry){
						  &entries[child],
						  &identities[entries[child].key.identity].key,
						  next.depth + 1 });
		qsort(&due.items[start], due.count - start, sizeof(*due.items), child_order);
	}
}

void call_tree_fill(call_tree *tree, const struct call_graph *graph,
		    const struct stack_choice *choice, const struct call_graph *old, bool by_name)
{
	struct tree_builder builder __cleanup(builder_deinit) = { .compared = old,
								  .by_name = by_name || old };

	descend(&builder, 0,
		identity_number(&builder,
				(struct frame_identity){ .name = "all", .style = STYLE_ROOT }));
	add_graph(&builder, graph, choice, false);
	if (old)
		add_graph(&builder, old, choice, true);
	sum_upwards(&builder);
	flatten(tree, &builder);
}

static u64 scaled(u64 weight, u64 total)
{
	return total ? (u64)((double)weight / (double)total * BLENDED_TOTAL) : 0;
}

void call_tree_blend(call_tree *tree, bool absolute)
{
	const struct tree_frame root = tree->items[0];

	vector_for_each(frame, tree) {
		if (!absolute) {
			frame->old_weight = scaled(frame->old_weight, root.old_weight);
			frame->weight = scaled(frame->weight, root.weight);
		}
		accumulate(&frame->weight, frame->old_weight);
	}
}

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

struct tree_builder {
	struct call_tree *tree; /* the root's identity is number 0 */
	TABLE(struct tree_entry) entries;

	/* Only while a graph is added. */
	const struct tree_settings *settings;
	const struct call_graph *graph;
	u32 *routines, *sites; /* the identity of each, or 0 until it is met */
	struct shortcut *shortcuts;
	VECTOR(u32) pending;
};

static void builder_deinit(struct tree_builder *builder)
{
	table_deinit(&builder->entries);
	vector_deinit(&builder->pending);
}

void call_tree_deinit(struct call_tree *tree)
{
	vector_deinit(&tree->frames);
	table_deinit(&tree->identities);
}

const char *frame_style_name(enum frame_style style)
{
	static const char *const names[] = {
		[STYLE_ROOT] = "root",	   [STYLE_COMMAND] = "command", [STYLE_USER] = "user",
		[STYLE_KERNEL] = "kernel", [STYLE_JIT] = "JIT",		[STYLE_INLINED] = "inlined",
		[STYLE_THIN] = "thin",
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
	return (struct frame_identity){
		routine->name, routine->file, routine->line, routine_style(graph, routine),
		.routine = routine->key.inlined ? 0 : routine - graph->routines.items + 1
	};
}

static u32 identity_number(struct call_tree *tree, struct frame_identity identity)
{
	const struct known_identity *known = table_get(&tree->identities, &identity);

	return known - tree->identities.items;
}

static u32 descend(struct tree_builder *builder, u32 parent, u32 identity)
{
	struct tree_key key = { parent, identity };
	struct tree_entry *entry = table_get(&builder->entries, &key);

	return entry - builder->entries.items;
}

static u32 site_identity(struct tree_builder *builder, u32 number)
{
	const struct tree_settings *settings = builder->settings;
	const struct site *site = &builder->graph->sites.items[number];
	bool has_line = settings->with_lines && settings->with_lines[site->routine] && *site->file;
	u32 *known = has_line ? &builder->sites[number] : &builder->routines[site->routine];

	if (*known)
		return *known;

	const struct routine *routine = site_routine(builder->graph, number);
	struct frame_identity identity =
		routine_identity(builder->graph, routine, settings->by_name || settings->old);

	if (routine->key.inlined && !settings->by_name)
		identity.style = STYLE_INLINED;
	if (has_line) {
		identity.at_file = site->file;
		identity.at_line = site->line;
	}
	return *known = identity_number(builder->tree, identity);
}

static u32 descend_address(struct tree_builder *builder, u32 at, u32 innermost)
{
	for (u32 site = site_outermost(builder->graph, innermost) + 1; site-- > innermost;)
		at = descend(builder, at, site_identity(builder, site));
	return at;
}

/* Part 0 needs no frame of its own. */
static u32 descend_part(struct tree_builder *builder, u32 at, const struct stack *stack,
			bool is_old)
{
	const struct tree_settings *settings = builder->settings;
	const u64 *thread = settings->threads ? vector_find(settings->threads, id,
							    compare(*id, (u64)stack->key.thread)) :
						NULL;
	struct frame_identity part = { "",
				       .line = thread ? thread - settings->threads->items + 1 :
							is_old,
				       .style = STYLE_PART };

	return part.line && !settings->by_name ?
		       descend(builder, at, identity_number(builder->tree, part)) :
		       at;
}

static void add_stack(struct tree_builder *builder, const struct stack *stack, bool is_old)
{
	const struct node *nodes = builder->graph->nodes.items;
	u32 node = stack->key.caller;
	u32 command = descend(
		builder, 0,
		identity_number(builder->tree, (struct frame_identity){ .name = stack->key.command,
									.style = STYLE_COMMAND }));

	for (; node && builder->shortcuts[node].command != command; node = nodes[node].caller)
		vector_push(&builder->pending, node);

	u32 at = node ? builder->shortcuts[node].entry : command;

	while (builder->pending.count) {
		node = builder->pending.items[--builder->pending.count];
		at = descend_address(builder, at, nodes[node].site);
		builder->shortcuts[node] = (struct shortcut){ command, at };
	}
	at = descend_part(builder, descend_address(builder, at, stack->key.site), stack, is_old);

	struct tree_entry *entry = &builder->entries.items[at];
	bool has_old_weights = builder->settings->old && builder->settings->by_name;

	/* The old weight takes the place of the samples, as in struct tree_frame. */
	accumulate(has_old_weights && is_old ? &entry->self_samples : &entry->self_weight,
		   stack->weight);
	if (!has_old_weights)
		accumulate(&entry->self_samples, stack->samples);
}

static void add_graph(struct tree_builder *builder, const struct call_graph *graph, bool is_old)
{
	builder->graph = graph;
	builder->routines = memory_calloc(graph->routines.count, sizeof(*builder->routines));
	builder->sites = memory_calloc(builder->settings->with_lines ? graph->sites.count : 1,
				       sizeof(*builder->sites));
	builder->shortcuts = memory_calloc(graph->nodes.count, sizeof(*builder->shortcuts));
	column_for_each(stack, graph, builder->settings->column) {
		if (vector_last(&graph->stacks) - stack >= PREFETCH_DISTANCE) {
			u32 node = stack[PREFETCH_DISTANCE].key.caller;

			__builtin_prefetch(&builder->shortcuts[node]);
			__builtin_prefetch(&graph->nodes.items[node]);
		}
		add_stack(builder, stack, is_old);
	}
	free(builder->shortcuts);
	free(builder->sites);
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

	return first_of(compare(a->style == STYLE_PART, b->style == STYLE_PART),
			strcmp(b->name, a->name), compare(b->style, a->style),
			strcmp(b->file ?: "", a->file ?: ""), compare(b->line, a->line),
			compare(b, a));
}

/* Replaces the frames of the tree with the entries. */
static void flatten(struct tree_builder *builder)
{
	const struct tree_entry *entries = builder->entries.items;
	const struct known_identity *identities = builder->tree->identities.items;
	__auto_type frames = &builder->tree->frames;
	size_t count = builder->entries.count;
	u32 *first_child __free = memory_calloc(count, sizeof(*first_child));
	u32 *next_sibling __free = memory_calloc(count, sizeof(*next_sibling));
	VECTOR(struct child_entry) due __vector = {};

	sum_upwards(builder);
	frames->count = 0;
	vector_reserve(frames, count);
	vector_push(&due, (struct child_entry){ entries, &identities->key, 0 });
	for (size_t i = 1; i < count; i++) {
		next_sibling[i] = first_child[entries[i].key.parent];
		first_child[entries[i].key.parent] = i;
	}
	while (due.count) {
		struct child_entry next = due.items[--due.count];
		const struct tree_entry *entry = next.entry;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is always the root */
		struct tree_frame frame = { entry->key.identity,
					    next.depth,
					    entry->weight,
					    entry->self_weight,
					    { { entry->samples, entry->self_samples } } };
		size_t start = due.count;

		vector_push(frames, frame);
		for (u32 child = first_child[entry - entries]; child; child = next_sibling[child])
			vector_push(&due, (struct child_entry){
						  &entries[child],
						  &identities[entries[child].key.identity].key,
						  next.depth + 1 });
		qsort(&due.items[start], due.count - start, sizeof(*due.items), child_order);
	}
}

void call_tree_fill(struct call_tree *tree, const struct call_graph *graph,
		    const struct tree_settings *settings)
{
	struct tree_builder builder __cleanup(builder_deinit) = { tree, .settings = settings };

	descend(&builder, 0,
		identity_number(tree, (struct frame_identity){ "all", .style = STYLE_ROOT }));
	add_graph(&builder, graph, false);
	if (settings->old)
		add_graph(&builder, settings->old, true);
	flatten(&builder);
}

/* The weight, a power of two, from which frames are kept; or 0 if all are. */
static u64 least_weight(const struct call_tree *tree, size_t most_frames)
{
	size_t by_bits[65] = {}, kept = 0;
	u64 least = 0;

	vector_for_each(frame, &tree->frames)
		if (frame_identity_of(tree, frame)->style != STYLE_PART) {
			by_bits[frame->weight ? 64 - __builtin_clzll(frame->weight) : 0]++;
			kept++;
		}
	for (int bits = 0;
	     kept > most_frames &&
	     2.0 * (double)least <= LEAST_VISIBLE * (double)tree->frames.items->weight;
	     bits++) {
		kept -= by_bits[bits];
		least = 1ULL << bits;
	}
	return least;
}

/* A frame on the path from the root. */
struct open_frame {
	u32 identity;
	u32 host; /* the depth of the last frame so far that is a function, and not inlined */
	u32 kept, entry; /* the depth and the entry of the last one that is kept */
};

/* Enters the frames of @path that were not kept, from the last host on. */
static struct tree_entry *descend_pruned(struct tree_builder *builder,
					 const struct open_frame *path, u32 depth)
{
	const struct frame_identity thin = { "[thin frames]", .style = STYLE_THIN };
	u32 at = path[depth].entry, first = path[depth].kept + 1;

	if (first < path[depth].host) {
		at = descend(builder, at, identity_number(builder->tree, thin));
		first = path[depth].host;
	}
	while (first <= depth)
		at = descend(builder, at, path[first++].identity);
	return &builder->entries.items[at];
}

bool call_tree_prune(struct call_tree *tree, size_t most_frames)
{
	struct tree_builder builder __cleanup(builder_deinit) = { .tree = tree };
	VECTOR(struct open_frame) path __vector = {};
	u64 least = least_weight(tree, most_frames);

	if (!least)
		return false;
	vector_for_each(frame, &tree->frames) {
		u32 style = frame_identity_of(tree, frame)->style;

		path.count = frame->depth;

		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): parents come first */
		struct open_frame open = path.count ? *vector_last(&path) : (struct open_frame){};

		open.identity = frame->identity;
		if (style != STYLE_INLINED && style != STYLE_PART)
			open.host = frame->depth;
		if (frame->weight >= least || style <= STYLE_COMMAND) {
			open.kept = frame->depth;
			open.entry = descend(&builder, open.entry, frame->identity);
		}
		vector_push(&path, open);
		if (!frame->self_samples)
			continue;

		struct tree_entry *end = descend_pruned(&builder, path.items, frame->depth);

		accumulate(&end->self_samples, frame->self_samples);
		accumulate(&end->self_weight, frame->self_weight);
	}
	flatten(&builder);
	return true;
}

static u64 scaled(u64 weight, u64 total)
{
	return total ? (u64)((double)weight / (double)total * BLENDED_TOTAL) : 0;
}

void call_tree_blend(struct call_tree *tree, bool absolute)
{
	const struct tree_frame root = tree->frames.items[0];

	vector_for_each(frame, &tree->frames) {
		if (!absolute) {
			frame->old_weight = scaled(frame->old_weight, root.old_weight);
			frame->weight = scaled(frame->weight, root.weight);
		}
		accumulate(&frame->weight, frame->old_weight);
	}
}

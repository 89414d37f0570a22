// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/guid.h>
#include <profgen/context/context_tree.h>

void context_tree_deinit(struct context_tree *tree)
{
	vector_for_each(context, &tree->all) {
		instance_destroy((*context)->instance);
		vector_deinit(&(*context)->children);
	}
	vector_deinit(&tree->root.children);
	vector_deinit(&tree->all);
	table_deinit(&tree->index);
	table_deinit(&tree->functions);
	arena_deinit(&tree->arena);
}

static u64 call_hash(struct location call_site, u64 guid)
{
	return guid + 33 * ((u64)call_site.discriminator << 32 | call_site.offset);
}

static u64 hash_of(const struct context *context)
{
	return call_hash(context->call_site, context->guid);
}

static size_t position_among(const struct context *parent, u64 hash)
{
	return vector_bisect(&parent->children, child, hash_of(*child) < hash);
}

static bool indexes_children(const struct context_tree *tree, const struct context *parent)
{
	return tree->only_grows || parent == &tree->root;
}

static int child_order(const void *left, const void *right)
{
	const struct context *const *a = left, *const *b = right;

	return compare(hash_of(*a), hash_of(*b));
}

void context_tree_sort(struct context_tree *tree)
{
	vector_sort(&tree->root.children, child_order);
	for (size_t i = 0; tree->only_grows && i < tree->all.count; i++)
		vector_sort(&tree->all.items[i]->children, child_order);
}

struct context *context_find(const struct context_tree *tree, const struct context *parent,
			     struct location call_site, u64 guid)
{
	u64 hash = call_hash(call_site, guid);

	if (indexes_children(tree, parent)) {
		struct child_key key = { parent, hash };
		const struct indexed_child *child = table_find(&tree->index, &key);

		return child ? child->context : NULL;
	}

	size_t at = position_among(parent, hash);

	return at < parent->children.count && hash_of(parent->children.items[at]) == hash ?
		       parent->children.items[at] :
		       NULL;
}

static void attach(struct context_tree *tree, struct context *parent, struct context *child)
{
	struct child_key key = { parent, hash_of(child) };

	child->parent = parent;
	if (!indexes_children(tree, parent)) {
		size_t at = position_among(parent, key.hash);

		vector_insert(&parent->children, at, child);
		return;
	}
	table_get(&tree->index, &key)->context = child;
	vector_push(&parent->children, child);
}

struct context *context_child(struct context_tree *tree, struct context *parent,
			      struct location call_site, const char *name)
{
	struct context_function *known = table_get(&tree->functions, &name);

	known->guid = known->guid ?: guid_of(name);

	struct context *child = context_find(tree, parent, call_site, known->guid);

	if (child)
		return child;
	child = arena_allocate(&tree->arena, sizeof(*child));
	vector_push(&tree->all, child);
	*child = (struct context){ name, known->guid, .call_site = call_site,
				   .function = known - tree->functions.items };
	attach(tree, parent, child);
	return child;
}

struct context *context_at(struct context_tree *tree, const context_path *path)
{
	struct context *context = &tree->root;
	struct location call_site = {};

	vector_for_each(frame, path) {
		context = context_child(tree, context, call_site, frame->name);
		call_site = frame->location;
	}
	return context;
}

struct instance *context_instance(struct context *context)
{
	if (!context->instance)
		context->instance = instance_create(context->name);
	return context->instance;
}

void context_get_path(const struct context *context, u64 depth, context_path *path)
{
	struct location location = {};
	size_t count = 0;

	for (const struct context *at = context; at->parent && count < depth; at = at->parent)
		count++;
	vector_reserve(path, count);
	for (path->count = count; count--; context = context->parent) {
		path->items[count] =
			(struct context_frame){ .name = context->name, .location = location };
		location = context->call_site;
	}
}

struct listed_context {
	struct context *context;
	size_t turn; /* of its function */
};

typedef VECTOR(struct listed_context) listed_vector;

/* Level by level. Contexts lie all over memory, so each is read once, and fetched ahead. */
static void list_counted(const struct context_tree *tree, const size_t *turns, listed_vector *list)
{
	vector_for_each(child, &tree->root.children)
		vector_push(list, (struct listed_context){ .context = *child });
	for (size_t i = 0; i < list->count; i++) {
		const struct context *context = list->items[i].context;

		if (i + 16 < list->count) {
			__builtin_prefetch(&list->items[i + 16].context->children);
			__builtin_prefetch(&list->items[i + 16].context->function);
			__builtin_prefetch(list->items[i + 8].context->children.items);
		}
		list->items[i] =
			(struct listed_context){ context->instance ? list->items[i].context : NULL,
						 turns[context->function] };
		vector_for_each(child, &context->children)
			vector_push(list, (struct listed_context){ .context = *child });
	}
	vector_filter(list, listed, listed->context);
}

void context_tree_list(struct context_tree *tree, const u64_vector *order, context_vector *list)
{
	size_t *turns __free = memory_calloc(tree->functions.count + 1, sizeof(*turns));
	size_t *starts __free = memory_calloc(tree->functions.count + 1, sizeof(*starts));
	listed_vector levels __vector = {};

	for (size_t i = 0; i < order->count; i++)
		turns[order->items[i]] = i;
	context_tree_sort(tree);
	list_counted(tree, turns, &levels);
	vector_reserve(list, levels.count);
	vector_for_each(listed, &levels)
		starts[listed->turn + 1]++;
	for (size_t i = 0; i < order->count; i++)
		starts[i + 1] += starts[i];
	vector_for_each(listed, &levels)
		list->items[starts[listed->turn]++] = listed->context;
	list->count = levels.count;
}

u64 context_entries(const struct context *context)
{
	const struct instance *instance = context->instance;
	u64 first_line = instance->lines.count ? instance->lines.items[0].count : 0;

	return instance->head ?: first_line ?: instance->total > 0;
}

u64 context_calls(const struct context *context)
{
	struct source_line *line =
		instance_find_line(context->parent->instance, context->call_site);
	const struct call_target *target = line ? source_line_target(line, context->name) : NULL;

	return max(context_entries(context), target ? target->count : 0);
}

static void merge_into(struct context_tree *tree, struct context *from, struct context *into);

/* The old parent still lists @context afterwards. */
static void move_below(struct context_tree *tree, struct context *context, struct context *parent,
		       struct location call_site)
{
	struct context *twin = context_find(tree, parent, call_site, context->guid);

	if (twin) {
		merge_into(tree, context, twin);
		return;
	}
	context->call_site = call_site;
	attach(tree, parent, context);
}

/* With recursion, @from may lie below @into, and so gain children on the way. */
static void merge_into(struct context_tree *tree, struct context *from, struct context *into)
{
	if (from->instance && !into->instance) {
		into->instance = take(from->instance);
		from->heir = into;
	} else if (from->instance) {
		instance_merge(into->instance, from->instance, 0);
	}
	for (size_t at = 0; at < from->children.count;) {
		struct context *child = from->children.items[at];

		move_below(tree, child, into, child->call_site);
		at = position_among(from, hash_of(child)) + 1;
	}
	vector_deinit(&from->children);
	instance_destroy(take(from->instance));
}

/*
 * As in LLVM, it leaves its parent last. A head count that repeats the very call that is promoted
 * therefore stays behind with it.
 */
void context_promote(struct context_tree *tree, struct context *context)
{
	struct context *parent = context->parent;

	move_below(tree, context, &tree->root, (struct location){});
	vector_filter(&parent->children, child, *child != context);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>
#include <profgen/counts/counts_order.h>

/* Old numbers to new ones. */
struct renumbering {
	u32 *objects, *frames, *paths;
};

static place_t renumber(const struct renumbering *numbers, place_t place)
{
	return place_of(numbers->objects[place_object(place)], place);
}

static int text_order(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "") ?: compare(!!a, !!b);
}

static int object_order(const void *left, const void *right)
{
	const struct object *a = left, *b = right;

	return first_of(compare(!!a->kind, !!b->kind),
			memcmp(&a->key.build_id, &b->key.build_id, sizeof(a->key.build_id)),
			text_order(a->key.path, b->key.path),
			compare(a->key.fingerprint, b->key.fingerprint),
			compare(a->key.window, b->key.window));
}

static void sort_objects(struct counts *counts, struct renumbering *numbers)
{
	size_t count = counts->objects.count;
	struct object *before __free = memory_calloc(count, sizeof(*before));

	numbers->objects = memory_calloc(count, sizeof(*numbers->objects));
	memcpy(before, counts->objects.items, count * sizeof(*before));
	table_sort(&counts->objects, object_order);
	for (size_t i = 0; i < count; i++)
		numbers->objects[i] =
			table_find(&counts->objects, &before[i].key) - counts->objects.items;
}

/* A frame or a path entry, with the places renumbered already. */
struct tree_node {
	place_t first, second;
	u32 parent, flag;
	u32 number, depth;
};

static int node_order(const void *left, const void *right)
{
	const struct tree_node *a = left, *b = right;

	return first_of(compare(a->parent, b->parent), compare(a->first, b->first),
			compare(a->second, b->second), compare(a->flag, b->flag));
}

/*
 * Orders a tree level by level, each level by the new numbers of the parents, which come before
 * their children. Returns the new number for each old one.
 */
static u32 *sort_tree(struct tree_node *nodes, size_t count)
{
	struct tree_node *sorted __free = memory_calloc(count + 1, sizeof(*sorted));
	u32 *numbers = memory_calloc(count + 1, sizeof(*numbers));
	u32 *ends __free = memory_calloc(count + 2, sizeof(*ends));

	for (size_t i = 0; i < count; i++) {
		nodes[i].number = i + 1;
		nodes[i].depth = nodes[i].parent ? nodes[nodes[i].parent - 1].depth + 1 : 0;
		ends[nodes[i].depth + 1]++;
	}
	for (size_t depth = 1; depth <= count; depth++)
		ends[depth] += ends[depth - 1];
	for (size_t i = 0; i < count; i++)
		sorted[ends[nodes[i].depth]++] = nodes[i];
	for (size_t start = 0, depth = 0; start < count; start = ends[depth++]) {
		for (size_t i = start; i < ends[depth]; i++)
			sorted[i].parent = numbers[sorted[i].parent];
		array_sort_by(&sorted[start], ends[depth] - start, parent, node_order);
		for (size_t i = start; i < ends[depth]; i++)
			numbers[sorted[i].number] = i + 1;
	}
	memcpy(nodes, sorted, count * sizeof(*nodes));
	return numbers;
}

static void sort_frames(struct counts *counts, struct renumbering *numbers)
{
	struct frame *frames = counts->frames.items;
	size_t count = counts->frames.count;
	struct tree_node *nodes __free = memory_calloc(count + 1, sizeof(*nodes));

	for (size_t i = 0; i < count; i++)
		nodes[i] = (struct tree_node){ .first = renumber(numbers, frames[i].key.place),
					       .parent = frames[i].key.caller,
					       .flag = frames[i].key.is_return };
	numbers->frames = sort_tree(nodes, count);
	for (size_t i = 0; i < count; i++)
		frames[i].key =
			(struct frame_key){ nodes[i].first, nodes[i].parent, nodes[i].flag };
	table_reindex(&counts->frames);
}

static void sort_paths(struct counts *counts, struct renumbering *numbers)
{
	struct path_entry *paths = counts->paths.items;
	size_t count = counts->paths.count;
	struct tree_node *nodes __free = memory_calloc(count + 1, sizeof(*nodes));

	for (size_t i = 0; i < count; i++) {
		const struct path_key *key = &paths[i].key;

		nodes[i] = (struct tree_node){ .first = renumber(numbers, key->source),
					       .second = renumber(numbers, key->target),
					       .parent = key->newer,
					       .flag = key->mispredicted };
	}
	numbers->paths = sort_tree(nodes, count);
	for (size_t i = 0; i < count; i++)
		paths[i].key = (struct path_key){ nodes[i].first, nodes[i].second, nodes[i].parent,
						  nodes[i].flag };
	table_reindex(&counts->paths);
}

int sample_order(const void *left, const void *right)
{
	const struct sample_key *a = left, *b = right;

	return first_of(compare(a->ip, b->ip), compare(a->path, b->path),
			compare(a->exact, b->exact), compare(a->caller, b->caller),
			text_order(a->command, b->command), compare(a->thread, b->thread));
}

static int branch_order(const void *left, const void *right)
{
	const struct branch_key *a = left, *b = right;

	return first_of(compare(a->target, b->target), compare(a->source, b->source),
			compare(a->run, b->run), compare(a->depth, b->depth),
			compare(a->interruption, b->interruption));
}

static int context_order(const void *left, const void *right)
{
	const struct context_key *a = left, *b = right;

	return first_of(compare(a->caller, b->caller), compare(a->source, b->source),
			compare(a->target, b->target), compare(a->run, b->run));
}

static void sort_samples(sample_table *samples, const struct renumbering *numbers)
{
	table_for_each(row, samples) {
		row->key.ip = renumber(numbers, row->key.ip);
		row->key.caller = numbers->frames[row->key.caller];
		row->key.path = numbers->paths[row->key.path];
	}
	vector_sort_by(samples, key.ip, sample_order);
	table_reindex(samples);
}

/* Sorts a table, and with it the vector of @values for its rows, if that has any. */
#define sort_in_step(table, values, member, order)                                              \
	({                                                                                      \
		size_t count_ = (values)->count;                                                \
		struct {                                                                        \
			typeof((table)->items->key) key;                                        \
			typeof(*(values)->items) value;                                         \
		} *pairs_ __free = memory_calloc(count_ + 1, sizeof(*pairs_));                  \
                                                                                                \
		for (size_t i = 0; i < count_; i++)                                             \
			pairs_[i] =                                                             \
				(typeof(*pairs_)){ (table)->items[i].key, (values)->items[i] }; \
		vector_sort_by(table, member, order);                                           \
		table_reindex(table);                                                           \
		for (size_t i = 0; i < count_; i++)                                             \
			(values)->items[table_find(table, &pairs_[i].key) - (table)->items] =   \
				pairs_[i].value;                                                \
	})

static void sort_event(struct event *event, const struct renumbering *numbers)
{
	table_for_each(share, &event->shares)
		share->key.object = numbers->objects[share->key.object];
	sort_samples(&event->samples, numbers);
	vector_for_each(selection, &event->selections)
		sort_samples(&(*selection)->samples, numbers);
	table_for_each(row, &event->branches) {
		row->key.source = renumber(numbers, row->key.source);
		row->key.target = renumber(numbers, row->key.target);
	}
	table_for_each(row, &event->contexts) {
		row->key.source = renumber(numbers, row->key.source);
		row->key.target = renumber(numbers, row->key.target);
		row->key.caller = numbers->frames[row->key.caller];
	}
	table_sort(&event->shares, u64_order);
	sort_in_step(&event->branches, &event->branch_periods, key.target, branch_order);
	sort_in_step(&event->contexts, &event->context_periods, key.caller, context_order);
}

void counts_sort(struct counts *counts)
{
	struct renumbering numbers = {};

	sort_objects(counts, &numbers);
	sort_frames(counts, &numbers);
	sort_paths(counts, &numbers);
	vector_for_each(event, &counts->events)
		sort_event(*event, &numbers);
	table_for_each(name, &counts->names) {
		name->key.place = renumber(&numbers, name->key.place);
		name->start = renumber(&numbers, name->start);
	}
	table_sort(&counts->names, u64_order);
	free(numbers.objects);
	free(numbers.frames);
	free(numbers.paths);
}

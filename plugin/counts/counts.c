// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include <profgen/base/path.h>
#include <profgen/counts/counts.h>

static void event_destroy(struct event *event)
{
	vector_for_each(selection, &event->selections) {
		table_deinit(&(*selection)->samples);
		free(*selection);
	}
	vector_deinit(&event->selections);
	table_deinit(&event->shares);
	table_deinit(&event->samples);
	table_deinit(&event->branches);
	table_deinit(&event->contexts);
	vector_deinit(&event->branch_periods);
	vector_deinit(&event->context_periods);
	free(event);
}

void counts_deinit(struct counts *counts)
{
	vector_for_each(event, &counts->events)
		event_destroy(*event);
	vector_deinit(&counts->events);
	table_for_each(object, &counts->objects)
		vector_deinit(&object->paths);
	table_deinit(&counts->objects);
	table_deinit(&counts->frames);
	table_deinit(&counts->paths);
	table_deinit(&counts->names);
	string_pool_deinit(&counts->strings);
}

bool object_path_is_injected(const char *path)
{
	return !fnmatch("jitted-+([0-9])-+([0-9]).so", path_name(path), FNM_EXTMATCH);
}

static u32 add_object(struct counts *counts, enum object_kind kind, const char *name,
		      struct object_key key)
{
	const char *path = string_pool_add(&counts->strings, name);

	key.path = key.build_id.size || kind == OBJECT_UNMAPPED ? NULL : path;

	struct object *object = table_get(&counts->objects, &key);

	object->kind = kind;
	object->injected |= object_path_is_injected(path);

	size_t at = vector_bisect(&object->paths, known, strcmp(*known, path) < 0);

	if (at == object->paths.count || object->paths.items[at] != path)
		vector_insert(&object->paths, at, path);
	return object - counts->objects.items;
}

void counts_init(struct counts *counts)
{
	*counts = (struct counts){};
	add_object(counts, OBJECT_UNMAPPED, "[unknown]", (struct object_key){});
}

struct error *counts_add_object(struct counts *counts, enum object_kind kind, const char *path,
				struct object_key key, u32 *number)
{
	if (counts->objects.count == MAX_OBJECTS)
		return error_failure("more than %u mapped objects; select processes with --pid",
				     MAX_OBJECTS);
	*number = add_object(counts, kind, path, key);
	return NULL;
}

struct event *counts_add_event(struct counts *counts, const char *name)
{
	name = string_pool_add(&counts->strings, name);

	size_t at = vector_bisect(&counts->events, known, strcmp((*known)->name, name) < 0);

	if (at < counts->events.count && counts->events.items[at]->name == name)
		return counts->events.items[at];

	struct event *event = memory_calloc(1, sizeof(*event));

	vector_insert(&counts->events, at, event);
	event->name = name;
	return event;
}

u32 counts_add_frame(struct counts *counts, struct frame_key key)
{
	const struct frame *frame = table_get(&counts->frames, &key);

	return frame - counts->frames.items + 1;
}

u32 counts_add_path(struct counts *counts, struct path_key key)
{
	const struct path_entry *entry = table_get(&counts->paths, &key);

	return entry - counts->paths.items + 1;
}

void sample_table_add(sample_table *table, const struct sample_key *key, u64 samples, u64 period)
{
	struct sample_count *row = table_get(table, key);

	accumulate(&row->samples, samples);
	accumulate(&row->period, period);
}

struct selection *event_selection(const struct event *event, const char *filter, const char *field)
{
	vector_for_each(known, &event->selections)
		if ((*known)->filter == filter && (*known)->field == field)
			return *known;
	return NULL;
}

struct selection *event_add_selection(struct event *event, const char *filter, const char *field)
{
	struct selection *selection = event_selection(event, filter, field);

	if (selection)
		return selection;
	selection = memory_calloc(1, sizeof(*selection));
	vector_push(&event->selections, selection);
	*selection = (struct selection){ .filter = filter, .field = field };
	return selection;
}

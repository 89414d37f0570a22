// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/symbols/object_match.h>
#include <profgen/view/comparison.h>

#define LAMBDA "{lambda"

struct command_weight {
	const char *key;
	u64 weight;
};

typedef TABLE(struct command_weight) command_table;

static void add_lasting_name(struct buffer *out, struct call_graph *graph,
			     const struct routine *routine)
{
	const char *name = routine->name, *clone = strstr(name, " [clone .");
	const char *end = name + lasting_length(name);

	/* A demangler may have put the suffix in brackets. */
	if (clone && clone > name)
		end = min(end, clone);
	if (!routine->key.linkage_name && routine->key.object) {
		buffer_printf(out, "[unknown in %s]",
			      object_lasting_name(routine_object(graph, routine), &graph->strings));
		return;
	}
	for (const char *at; (at = strstr(name, LAMBDA " at ")) && at + strcspn(at, "}") < end;
	     name = at + strcspn(at, "}"))
		buffer_add(out, name, at + strlen(LAMBDA) - name);
	buffer_add(out, name, end - name);
}

static const char *rename_all(struct call_graph *graph, struct string_pool *strings,
			      command_table *commands)
{
	struct buffer name __buffer = {};
	const struct command_weight *heaviest = NULL;

	table_for_each(routine, &graph->routines) {
		name.bytes.count = 0;
		add_lasting_name(&name, graph, routine);
		routine->name = string_pool_add(strings, buffer_text(&name));
	}
	table_for_each(stack, &graph->stacks) {
		stack->key.command = string_pool_add(strings, stack->key.command);

		struct command_weight *command = table_get(commands, &stack->key.command);

		accumulate(&command->weight, stack->weight);
	}
	table_for_each(command, commands)
		if (!heaviest || command->weight > heaviest->weight)
			heaviest = command;
	return heaviest ? heaviest->key : NULL;
}

void comparison_align(struct call_graph *old, struct call_graph *new)
{
	command_table old_commands __table = {}, new_commands __table = {};
	const char *was = rename_all(old, &new->strings, &old_commands);
	const char *is = rename_all(new, &new->strings, &new_commands);

	/* Two builds are often kept side by side, under two names. */
	if (!was || !is || table_find(&new_commands, &was) || table_find(&old_commands, &is))
		return;
	table_for_each(stack, &old->stacks)
		if (stack->key.command == was)
			stack->key.command = is;
}

static const char *name_of(struct comparison_rows *comparison, const struct call_graph *graph,
			   const struct stack *stack, u32 site, enum grouping grouping)
{
	const struct routine *routine = site_routine(graph, site_outermost(graph, site));

	switch (grouping) {
	case GROUP_BY_COMMAND:
		return stack->key.command;
	case GROUP_BY_OBJECT:
		return object_lasting_name(routine_object(graph, routine), &comparison->strings);
	case GROUP_BY_FILE:
		return string_pool_add(&comparison->strings,
				       *graph->sites.items[site].file ?
					       path_name(graph->sites.items[site].file) :
					       UNKNOWN_FILE);
	default:
		return routine->name;
	}
}

static void add_stack(struct comparison_rows *comparison, const struct call_graph *graph, int side,
		      const struct stack *stack, const struct report_settings *settings)
{
	struct frame_cursor at = { stack->key.site, stack->key.caller };

	do {
		const char *name = name_of(comparison, graph, stack, at.site, settings->grouping);
		struct changed_row *row = table_get(&comparison->rows, &name);

		if (row->last_stack != stack) {
			row->object =
				object_path(routine_object(graph, site_routine(graph, at.site)));
			accumulate(&row->weights[side], stack->weight);
			row->last_stack = stack;
		}
		at = frame_cursor_to_caller(graph, at);
	} while (settings->children && at.site != NO_SITE);
}

/* In shares, what one row gains the others lose; so of two equal changes, the growth is the news.
 */
static int change_order(const void *left, const void *right)
{
	const struct changed_row *a = left, *b = right;

	return first_of(compare(round(fabs(b->change) * 1e6), round(fabs(a->change) * 1e6)),
			compare(b->change, a->change), strcmp(a->key, b->key));
}

void comparison_rows_init(struct comparison_rows *comparison,
			  const struct call_graph *const graphs[SIDES],
			  const struct report_settings *settings, bool absolute)
{
	u64 old = graphs[SIDE_OLD]->columns.items->weight,
	    new = graphs[SIDE_NEW]->columns.items->weight;

	*comparison = (struct comparison_rows){};
	for (int side = 0; side < SIDES; side++)
		table_for_each(stack, &graphs[side]->stacks)
			add_stack(comparison, graphs[side], side, stack, settings);
	table_for_each(row, &comparison->rows)
		row->change =
			absolute ? (double)row->weights[SIDE_NEW] - (double)row->weights[SIDE_OLD] :
				   percent(row->weights[SIDE_NEW], new) -
					   percent(row->weights[SIDE_OLD], old);
	vector_filter(&comparison->rows, row,
		      fabs(row->change) * (absolute ? 100 / (double)(old ?: new) : 1) >=
			      settings->percent_limit);
	vector_sort(&comparison->rows, change_order);
}

void comparison_rows_deinit(struct comparison_rows *comparison)
{
	table_deinit(&comparison->rows);
	string_pool_deinit(&comparison->strings);
}

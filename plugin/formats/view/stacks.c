// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/models/view_model.h>
#include <profgen/view/ranking.h>

#include "text.h"

/* Longer names push the other columns along in their own rows only. */
#define ALIGNED_NAME_WIDTH 60

struct widths {
	size_t name, object, build_id;
};

static char *function_name(const struct view *view, const struct routine *routine)
{
	return text_of_name(routine->key.linkage_name ? routine->name : "??",
			    view->settings.full_names);
}

static struct widths measure(const struct view *view, const struct stack *stack)
{
	const struct call_graph *graph = &view->graph;
	struct widths widths = { strlen("Function"), strlen("Binary"), strlen("Build ID") };

	stack_for_each(at, graph, stack) {
		const struct routine *routine = site_routine(graph, at.site);
		const struct object *object = routine_object(graph, routine);
		char *name __free = function_name(view, routine);

		widths.name = max(widths.name, min(text_width(name), (size_t)ALIGNED_NAME_WIDTH));
		widths.object = max(widths.object, text_width(path_name(object_path(object))));
		widths.build_id = max(widths.build_id, (size_t)2 * object->key.build_id.size);
	}
	return widths;
}

static void write_frames(const struct view *view, const struct stack *stack, struct buffer *out)
{
	const struct call_graph *graph = &view->graph;
	struct widths widths = measure(view, stack);
	struct buffer line __buffer = {};
	size_t number = 0;

	buffer_printf(out, "%-6s %-*s  %-*s  %-*s  %-10s  Source\n", "Frame", (int)widths.name,
		      "Function", (int)widths.object, "Binary", (int)widths.build_id, "Build ID",
		      "Offset");
	stack_for_each(at, graph, stack) {
		const struct site *site = &graph->sites.items[at.site];
		const struct routine *routine = site_routine(graph, at.site);
		const struct object *object = routine_object(graph, routine);
		char *name __free = function_name(view, routine);

		buffer_printf(&line, "#%-5zu ", number++);
		text_line_cell(&line, name, max(widths.name, text_width(name)));
		buffer_add_string(&line, "  ");
		text_line_cell(&line, path_name(object_path(object)), widths.object);
		buffer_printf(&line, "  %-*s  0x%-8" PRIx64 "  ", (int)widths.build_id,
			      object->key.build_id.size ? build_id_text(&object->key.build_id).hex :
							  "-",
			      site->offset);
		if (*site->file)
			text_printf(&line, "%s:%u ", site->file, site->line);
		buffer_add_string(&line, routine->key.inlined ? "(inlined)" : "");
		text_line_end(&line, 0, out);
	}
}

static void write_column(const struct view *view, size_t index, struct buffer *out)
{
	const struct call_graph *graph = &view->graph;
	const struct column *column = &graph->columns.items[index];
	stack_vector stacks __vector = {};

	rank_stacks(&stacks, graph, index);

	size_t shown = min(stacks.count, view->settings.top);

	buffer_add_string(out, index ? "\n" : "");
	text_put(out, "# The %zu hottest of %zu stack%s, in %" PRIu64 " sample%s of %s", shown,
		 stacks.count, plural(stacks.count), column->samples, plural(column->samples),
		 column->name);
	for (size_t i = 0; i < shown; i++) {
		const struct stack *stack = stacks.items[i];
		char *cost __free = text_of_cost(stack->weight, column->unit);

		buffer_printf(out, "\nStack %zu: %.2f%%, ", i + 1,
			      percent(stack->weight, column->weight));
		/* Only a terminal gets a rounded time, as scripts need the whole number. */
		if (unit_is_time(column->unit) && view->settings.width)
			text_printf(out, "%s, ", cost);
		else if (strcmp(column->unit, "samples"))
			text_printf(out, "%" PRIu64 " %s, ", stack->weight, column->unit);
		text_put(out, "%" PRIu64 " sample%s, command %s", stack->samples,
			 plural(stack->samples), stack->key.command);
		write_frames(view, stack, out);
	}
}

static struct error *write_stacks(const void *data, struct buffer *out)
{
	const struct view *view = data;

	for (size_t i = 0; i < view->graph.columns.count; i++)
		write_column(view, i, out);
	return NULL;
}

const struct format stacks_format = {
	.name = "stacks",
	.model = &view_model,
	.write = write_stacks,
	.options = OPTIONS_TOP | OPTIONS_NAMES,
	.several_events = true,
	.about_calls = true,
};

// SPDX-License-Identifier: GPL-2.0-only
/* viewer/recording.js reads these tables. Each has a row on a line, with tabs between the cells. */
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>

#include "flame_writer.h"
#include "text.h"

/* Beyond this, the thinnest stacks are pruned so that the file stays quick to open. */
#define MOST_FRAMES 200000

void flame_writer_deinit(struct flame_writer *writer)
{
	table_deinit(&writer->functions);
	table_deinit(&writer->sites);
}

void markup_add(struct buffer *out, const char *text)
{
	text_escape(out, text, "<>&", (const char *[]){ "&#60;", "&#62;", "&#38;" });
}

void markup_add_text(struct buffer *out, const char *text)
{
	char *shown __free = text_printable(text);

	markup_add(out, shown);
}

u32 flame_function_of(struct flame_writer *writer, struct frame_identity identity)
{
	identity.at_file = NULL;
	identity.at_line = 0;
	/* Builds differ in what they inline. */
	if (writer->view->baseline && identity.style == STYLE_INLINED)
		identity.style = STYLE_USER;

	const struct flame_function *function = table_get(&writer->functions, &identity);

	return function - writer->functions.items;
}

u32 flame_function_of_routine(struct flame_writer *writer, const struct call_graph *graph,
			      u32 routine)
{
	return flame_function_of(writer, routine_identity(graph, &graph->routines.items[routine],
							  writer->view->baseline));
}

static void sum_side(struct flame_writer *writer, const struct call_graph *graph, u32 column,
		     int side)
{
	u32 *numbers __free = memory_calloc(graph->routines.count, sizeof(*numbers));

	column_for_each(stack, graph, column)
		stack_for_each(at, graph, stack) {
			u32 routine = graph->sites.items[at.site].routine;

			/* A comparison may hold a function both inlined and not. The report
			 * has the latter. */
			if (writer->view->baseline && graph->routines.items[routine].key.inlined)
				continue;
			if (!numbers[routine])
				numbers[routine] =
					1 + flame_function_of_routine(writer, graph, routine);

			struct function_total *total =
				&writer->functions.items[numbers[routine] - 1].totals[side];

			if (!counts_once(&total->last_stack, stack))
				continue;
			accumulate(&total->weight, stack->weight);
			accumulate(&total->samples, stack->samples);
		}
}

void flame_sum_functions(struct flame_writer *writer, u32 column)
{
	table_for_each(function, &writer->functions)
		memset(function->totals, 0, sizeof(function->totals));
	sum_side(writer, &writer->view->graph, column, SIDE_NEW);
	if (writer->view->baseline)
		sum_side(writer, view_baseline(writer->view), column, SIDE_OLD);
}

static void add_numbers(struct buffer *out, const u64 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		buffer_add(out, "\t", !!i);
		buffer_add_decimal(out, numbers[i]);
	}
}

#define add_cells(out, ...) \
	add_numbers(out, (const u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64))

static void add_text_cell(struct buffer *out, const char *text)
{
	markup_add_text(out, text);
	buffer_add_string(out, "\t");
}

/* The greatest divisor of all weights. A timer's are multiples of its period. */
static u64 weight_divisor(const struct call_tree *tree)
{
	u64 divisor = 0;

	vector_for_each(frame, &tree->frames)
		for (u64 other = frame->self_weight; other && divisor != 1;) {
			u64 rest = divisor % other;

			divisor = other;
			other = rest;
		}
	return divisor ?: 1;
}

static void write_summary(struct flame_writer *writer, u32 index, u64 divisor)
{
	const struct view *view = writer->view;
	const struct column *column = &view->graph.columns.items[index];

	buffer_add_string(writer->out, "<metadata class=\"summary\">");
	add_text_cell(writer->out, column->name);
	add_text_cell(writer->out, column->unit);
	add_text_cell(writer->out, !view->baseline	   ? "" :
				   view->settings.absolute ? "costs" :
							     "shares");
	add_cells(writer->out, divisor,
		  view->baseline ? view_baseline(view)->columns.items->step : 0, column->step);
	buffer_add_string(writer->out, "\n</metadata>\n");
}

static u32 site_of(struct flame_writer *writer, const struct frame_identity *identity)
{
	struct flame_site_key key = { identity->at_file, identity->at_line,
				      flame_function_of(writer, *identity),
				      identity->style == STYLE_INLINED };
	const struct flame_site *site = table_get(&writer->sites, &key);

	return site - writer->sites.items;
}

/* A row has a frame's depth and site, and then a number, samples and a weight for each part. */
static void write_frames(struct flame_writer *writer, const struct call_tree *tree, u64 divisor)
{
	u32 *sites __free = memory_calloc(tree->identities.count, sizeof(*sites));
	struct buffer *out = writer->out;

	buffer_add_string(out, "<metadata class=\"frames\">");
	vector_for_each(frame, &tree->frames) {
		const struct frame_identity *identity = frame_identity_of(tree, frame);
		bool is_part = identity->style == STYLE_PART;
		u32 *site = &sites[frame->identity];

		if (!is_part) {
			*site = *site ?: 1 + site_of(writer, identity);
			buffer_add(out, "\n", !!frame->depth);
			add_cells(out, frame->depth, *site - 1);
		}
		if (!frame->self_samples)
			continue;
		buffer_add_string(out, "\t");
		add_cells(out, is_part ? identity->line : 0, frame->self_samples,
			  frame->self_weight / divisor);
	}
	buffer_add_string(out, "\n</metadata>\n");
}

/* Pruned frames no longer add up to these. */
static void write_totals(struct flame_writer *writer, u32 column)
{
	flame_sum_functions(writer, column);
	table_for_each(function, &writer->functions) {
		const struct function_total *old = &function->totals[SIDE_OLD],
					    *new = &function->totals[SIDE_NEW];

		if (!old->samples && !new->samples)
			continue;
		add_cells(writer->out, function - writer->functions.items, new->samples,
			  new->weight, old->samples, old->weight);
		buffer_add_string(writer->out, "\n");
	}
}

void flame_write_stacks(struct flame_writer *writer, const struct tree_settings *settings,
			struct call_tree *tree)
{
	call_tree_fill(tree, &writer->view->graph, settings);

	bool pruned = call_tree_prune(tree, MOST_FRAMES);
	u64 divisor = weight_divisor(tree);

	write_summary(writer, settings->column, divisor);
	write_frames(writer, tree, divisor);
	buffer_add_string(writer->out, "<metadata class=\"totals\">");
	if (pruned)
		write_totals(writer, settings->column);
	buffer_add_string(writer->out, "</metadata>\n");
}

struct function_place {
	const char *object, *file;
	u32 line;
};

/* A comparison goes by names alone, so a name that has several places gets none. */
static void find_places(struct flame_writer *writer, const struct call_graph *graph,
			struct function_place *places)
{
	table_for_each(routine, &graph->routines) {
		struct frame_identity key =
			routine_identity(graph, routine, writer->view->baseline);
		const struct flame_function *function = table_find(&writer->functions, &key);
		struct function_place *place =
			function ? &places[function - writer->functions.items] : NULL;

		if (!place)
			continue;
		place->object = path_name(object_path(routine_object(graph, routine)));
		if (!*routine->file)
			continue;
		if (!place->file)
			*place = (struct function_place){ place->object, routine->file,
							  routine->line };
		else if (place->file != routine->file || place->line != routine->line)
			*place = (struct function_place){ place->object, "", 0 };
	}
}

static void write_function(struct flame_writer *writer, const struct frame_identity *key,
			   const struct function_place *place)
{
	char *label __free = text_of_name(key->name, writer->view->settings.full_names);
	struct buffer *out = writer->out;

	add_text_cell(out, frame_style_name(key->style));
	add_text_cell(out, key->name);
	add_text_cell(out, strcmp(label, key->name) != 0 ? label : "");
	/* The object is worth its room only where neither a file nor the name tells it. */
	if (place->file && *place->file)
		add_text_cell(out, place->file);
	else
		add_text_cell(out, place->object && !strstr(key->name, place->object) ?
					   place->object :
					   "");
	buffer_printf(out, "%.0u\n", place->line);
}

static void write_functions(struct flame_writer *writer)
{
	size_t count = writer->functions.count;
	struct function_place *new __free = memory_calloc(count, sizeof(*new));
	struct function_place *old __free = memory_calloc(count, sizeof(*old));

	find_places(writer, &writer->view->graph, new);
	if (writer->view->baseline)
		find_places(writer, view_baseline(writer->view), old);
	buffer_add_string(writer->out, "<metadata class=\"functions\">");
	for (size_t i = 0; i < count; i++)
		write_function(writer, &writer->functions.items[i].key,
			       new[i].object ? &new[i] : &old[i]);
	buffer_add_string(writer->out, "</metadata>\n");
}

static void write_sites(struct flame_writer *writer)
{
	const struct call_graph *graph = &writer->view->graph;
	struct buffer *out = writer->out;

	buffer_add_string(out, "<metadata class=\"sites\">");
	table_for_each(site, &writer->sites) {
		const struct flame_site_key *key = &site->key;

		if (key->file)
			add_cells(out, key->function, key->inlined,
				  table_find(&graph->files, &key->file) - graph->files.items,
				  key->line);
		else
			add_cells(out, key->function, key->inlined);
		buffer_add_string(out, "\n");
	}
	buffer_add_string(out, "</metadata>\n");
}

/* The @lines each start with a line break. */
static void add_cut_stacks(struct buffer *out, const char *side, const struct buffer *lines)
{
	char *text __free = memory_strndup(lines->bytes.items ?: "", lines->bytes.count);

	for (char *line, *rest = text; (line = strsep(&rest, "\n"));)
		if (*line) {
			buffer_printf(out, "%sSome stacks are cut short. ", side);
			markup_add_text(out, line);
			buffer_add_string(out, "\n");
		}
}

static void write_notes(struct buffer *out, const struct view *view, const char *side)
{
	const struct account *account = view->account;

	buffer_printf(out,
		      "<metadata class=\"account\">%s%" PRIu64 " sample%s seen, %" PRIu64 " used",
		      side, account->offered, plural(account->offered), account_used(account));
	buffer_add_string(out, "\n</metadata>\n<metadata class=\"notices\">");
	if (view->graph.counts->lost)
		buffer_printf(out,
			      "%sThe kernel lost %" PRIu64
			      " more record%s while this was recorded\n",
			      side, view->graph.counts->lost, plural(view->graph.counts->lost));
	add_cut_stacks(out, side, &view->cut_stacks.lines);
	buffer_add_string(out, "</metadata>\n");
}

void flame_write_shared(struct flame_writer *writer)
{
	const struct view *view = writer->view;

	write_sites(writer);
	write_functions(writer);
	if (view->baseline)
		write_notes(writer->out, view->baseline, "Old: ");
	write_notes(writer->out, view, view->baseline ? "New: " : "");
}

// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/models/view_model.h>
#include <profgen/view/disassembly.h>
#include <profgen/view/ranking.h>

#include "text.h"

#define NO_LINES "No source lines are known; build with -g, or install the debug package"

struct annotator {
	const struct view *view;
	const struct call_graph *graph;
	u32 column;
	struct source_files sources;
	rollup_table costs;
	struct buffer line, *out;
};

static void end_line(struct annotator *annotator)
{
	text_line_end(&annotator->line, annotator->view->settings.width, annotator->out);
}

static void add_share(struct annotator *annotator, u64 weight)
{
	if (weight)
		buffer_printf(
			&annotator->line, "%8.2f%%",
			percent(weight, annotator->graph->columns.items[annotator->column].weight));
	else
		buffer_add_repeated(&annotator->line, ' ', 9);
}

static void write_lines(struct annotator *annotator, const struct line_part *part,
			const struct source_file *file)
{
	const struct rollup_row *cost = part->items;
	u64_vector lines __vector = {};

	source_file_choose_lines(file, annotator->graph, part, &lines);
	vector_for_each(line, &lines) {
		bool has_cost = cost <= vector_last(part) && cost->key.line == *line;

		if (file->starts.count && line > lines.items && line[-1] && *line > line[-1] + 1)
			buffer_printf(annotator->out, "%26s\n", "...");
		add_share(annotator, has_cost ? cost->self : 0);
		add_share(annotator, has_cost ? cost->total : 0);
		if (*line)
			buffer_printf(&annotator->line, " %7" PRIu64 "  ", *line);
		else
			buffer_printf(&annotator->line, " %7s  (code with no line)", "-");
		source_file_add_line(file, *line, &annotator->line);
		end_line(annotator);
		cost += has_cost;
	}
}

static void write_part(struct annotator *annotator, const struct line_part *part)
{
	const struct routine *routine = &annotator->graph->routines.items[part->items->key.routine];
	const struct source_file *file = source_files_find(&annotator->sources, part);
	char *name __free = text_of_name(routine->name, annotator->view->settings.full_names);
	struct buffer *out = annotator->out;

	buffer_add_string(out, "\n# ");
	if (routine->key.inlined)
		text_printf(out, "%s, inlined, in ", name);
	text_put(out, "%s%s%s", *file->key ? file->key : NO_LINES, file->note ? ", which " : "",
		 file->note ?: "");
	buffer_add_string(out, "#   Self    Total    Line\n");
	write_lines(annotator, part, file);
}

/* The function's own lines come first, and then what is inlined, the costliest first. */
static int part_order(const void *left, const void *right)
{
	const struct line_part *parts[] = { left, right };
	u64 self[2] = {};
	bool own[2];

	for (int i = 0; i < 2; i++) {
		own[i] = parts[i]->items->key.routine == parts[i]->items->key.host;
		vector_for_each(cost, parts[i])
			accumulate(&self[i], cost->self);
	}
	return first_of(compare(own[1], own[0]), compare(self[1], self[0]),
			compare(parts[0]->items, parts[1]->items));
}

static bool has_own_cost(const struct line_part *part)
{
	vector_for_each(cost, part)
		if (cost->self)
			return true;
	return part->items->key.routine == part->items->key.host;
}

static void write_source(struct annotator *annotator, u32 host)
{
	VECTOR(struct line_part) parts __vector = {};
	size_t first = vector_bisect(&annotator->costs, cost, cost->key.host < host);

	for (struct line_part part = { annotator->costs.items, first };
	     line_part_next(&part, &annotator->costs) && part.items->key.host == host;)
		if (has_own_cost(&part))
			vector_push(&parts, part);
	vector_sort(&parts, part_order);
	vector_for_each(part, &parts)
		write_part(annotator, part);
}

/* @sampled may be NULL. */
static void write_instruction(struct annotator *annotator, u64 address, const char *text,
			      const struct rollup_row *sampled)
{
	const struct site *site = sampled ? &annotator->graph->sites.items[sampled->site] : NULL;

	add_share(annotator, sampled ? sampled->self : 0);
	text_printf(&annotator->line, " %16" PRIx64 "  %s", address, text);
	if (site && site->line)
		text_printf(&annotator->line, "  // %s:%u", path_name(site->file), site->line);
	end_line(annotator);
}

static struct error *write_instructions(struct annotator *annotator, u32 host)
{
	const struct routine *routine = &annotator->graph->routines.items[host];
	const struct binary *binary = catalog_found(annotator->view->catalog, routine->key.object);
	struct disassembly listing __cleanup(disassembly_deinit) = {};
	rollup_table sampled __table = {};

	rank_addresses(&sampled, annotator->graph, annotator->column, host);
	if (!sampled.count)
		return NULL;

	const struct rollup_row *next = sampled.items, *end = next + sampled.count;
	/* objdump does not know where the sections of a module were put. */
	const struct symbol *symbol = binary && binary->image.kind != IMAGE_MODULE ?
					      image_symbol(&binary->image, next->key.address) :
					      NULL;
	struct error *err = symbol ? disassembly_init(&listing, annotator->view->settings.objdump,
						      &binary->image, symbol->address,
						      max(symbol->address + symbol->size,
							  end[-1].key.address + 1)) :
				     NULL;

	if (err)
		return err;
	buffer_printf(
		annotator->out, "\n# %s\n#   Self          Address\n",
		symbol ?
			"Instructions" :
			"Sampled addresses, as the code is in a module, has no symbol, or was not found");
	vector_for_each(instruction, &listing.instructions) {
		for (; next < end && next->key.address < instruction->address; next++)
			write_instruction(annotator, next->key.address,
					  "(within the instruction above)", next);
		write_instruction(annotator, instruction->address, instruction->text,
				  next < end && next->key.address == instruction->address ? next++ :
											    NULL);
	}
	for (; next < end; next++)
		write_instruction(annotator, next->key.address, "", next);
	return NULL;
}

static struct error *write_function(struct annotator *annotator, const struct rollup_row *function)
{
	const struct column *column = &annotator->graph->columns.items[annotator->column];
	const struct routine *routine = &annotator->graph->routines.items[function->key.host];
	char *cost __free = text_of_cost(function->self, column->unit);
	char *name __free = text_of_name(routine->name, annotator->view->settings.full_names);

	buffer_add_string(annotator->out, "\n");
	text_put(annotator->out, "== %.2f%%, %s, in %s: %s",
		 percent(function->self, column->weight), cost,
		 path_name(object_path(routine_object(annotator->graph, routine))), name);
	write_source(annotator, function->key.host);
	return annotator->view->settings.disassemble ?
		       write_instructions(annotator, function->key.host) :
		       NULL;
}

static struct error *write_column(struct annotator *annotator)
{
	const struct call_graph *graph = annotator->graph;
	const struct column *column = &graph->columns.items[annotator->column];
	bool *wanted __free = memory_calloc(graph->routines.count, sizeof(*wanted));
	rollup_table functions __table = {};
	struct error *err = NULL;

	rank_hosts(&functions, graph, annotator->column);

	size_t all = functions.count;
	char *whole __free = text_of_cost(column->weight, column->unit);

	functions.count = min(all, annotator->view->settings.top);
	buffer_add_string(annotator->out, annotator->column ? "\n" : "");
	text_put(annotator->out,
		 "# The %zu hottest of %zu function%s. Percentages are of %s, in %" PRIu64
		 " sample%s of %s",
		 functions.count, all, plural(all), whole, column->samples, plural(column->samples),
		 column->name);
	vector_for_each(function, &functions)
		wanted[function->key.host] = true;
	rank_lines(&annotator->costs, graph, annotator->column, wanted, true);
	for (size_t i = 0; !err && i < functions.count; i++)
		err = write_function(annotator, &functions.items[i]);
	table_deinit(&annotator->costs);
	return err;
}

static struct error *write_annotation(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct annotator annotator = { view, &view->graph, .sources = view_source_files(view),
				       .out = out };
	struct error *err = NULL;

	for (; !err && annotator.column < view->graph.columns.count; annotator.column++)
		err = write_column(&annotator);
	source_files_deinit(&annotator.sources);
	buffer_deinit(&annotator.line);
	return err;
}

const struct format annotate_format = {
	.name = "annotate",
	.model = &view_model,
	.write = write_annotation,
	.options = OPTIONS_NAMES | OPTIONS_TOP | OPTIONS_ANNOTATE | OPTIONS_SOURCE,
	.several_events = true,
	.hides_addresses = true,
};

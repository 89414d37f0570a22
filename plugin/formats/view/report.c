// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/models/view_model.h>

#include "diff_report.h"
#include "text.h"

#define TREE_MARGIN "            "
#define BRANCH_WIDTH 11

struct page {
	const struct call_graph *graph;
	const struct view_settings *settings;
	const struct column *column;
	size_t command_width, object_width;
	struct buffer line, *out;
};

static void end_line(struct page *page)
{
	text_line_end(&page->line, page->settings->width, page->out);
}

static const struct object *object_of(const struct page *page, u32 site)
{
	return routine_object(page->graph, site_routine(page->graph, site));
}

static void measure(struct page *page, const struct report_rows *report)
{
	size_t terminal = page->settings->width;

	page->command_width = strlen("Command");
	page->object_width = strlen("Shared Object");
	table_for_each(row, &report->rows) {
		page->command_width = max(page->command_width, text_width(row->key.command));
		page->object_width =
			max(page->object_width,
			    text_width(path_name(object_path(object_of(page, row->site)))));
	}
	if (!terminal)
		return;
	page->command_width = min(page->command_width, max(terminal / 5, strlen("Command")));
	page->object_width = min(page->object_width, max(terminal / 4, strlen("Shared Object")));
}

static void write_heading(struct page *page)
{
	enum grouping grouping = page->settings->report.grouping;
	const struct column *column = page->column;
	struct buffer *line = &page->line;

	text_printf(line, "# Samples: %" PRIu64 " of event '%s'", column->samples, column->name);
	end_line(page);
	if (!column->weighs_field) {
		buffer_printf(line, "# Event count (approx.): %" PRIu64, column->period);
		end_line(page);
	}
	text_printf(line, "# Overhead is a share of %" PRIu64 " %s", column->weight, column->unit);
	end_line(page);
	if (unit_is_time(column->unit)) {
		char *time __free = text_of_cost(column->weight, column->unit);

		text_printf(line, "# Time: %s", time);
		end_line(page);
	}
	buffer_add_string(page->out, "#\n");
	buffer_add_string(line, page->settings->report.children ? "# Children      Self  " :
								  "# Overhead  ");
	if (grouping_is_in_function(grouping))
		buffer_printf(line, "%-*s  %-*s  ", (int)page->command_width, "Command",
			      (int)page->object_width, "Shared Object");
	buffer_add_string(line, grouping_title(grouping));
	end_line(page);
	buffer_add_string(page->out, "#\n");
}

static void add_name(struct page *page, const struct routine *routine, const char *tail)
{
	char *name __free = text_of_name(routine->name, page->settings->full_names);

	text_line_name(&page->line, name, tail, page->settings->width);
}

static void add_function(struct page *page, const struct rollup_row *row)
{
	const struct report_settings *settings = &page->settings->report;
	const struct site *site = &page->graph->sites.items[row->site];
	const struct routine *routine = &page->graph->routines.items[row->key.host];
	const struct object *object = object_of(page, row->site);
	struct buffer *line = &page->line;

	text_line_cell(line, row->key.command, page->command_width);
	buffer_add_string(line, "  ");
	text_line_cell(line, path_name(object_path(object)), page->object_width);
	buffer_add_string(line, object->in_kernel ? "  [k] " : "  [.] ");
	if (settings->grouping == GROUP_BY_INSTRUCTION)
		buffer_printf(line, "0x%" PRIx64 " ", site->address);
	if (settings->grouping != GROUP_BY_FUNCTION && *site->file)
		text_printf(line, "%s:%u ", path_name(site->file), site->line);
	if (routine->key.linkage_name || !routine->key.object)
		add_name(page, routine, "");
	else
		buffer_printf(line, "0x%016" PRIx64, routine->key.start);
}

static void write_row(struct page *page, const struct rollup_row *row)
{
	const struct report_settings *settings = &page->settings->report;
	struct buffer *line = &page->line;

	buffer_printf(line, "%9.2f%%", percent(row->total, page->column->weight));
	if (settings->children)
		buffer_printf(line, "%9.2f%%", percent(row->self, page->column->weight));
	buffer_add_string(line, "  ");
	if (grouping_is_in_function(settings->grouping))
		add_function(page, row);
	else if (settings->grouping == GROUP_BY_OBJECT)
		buffer_add_printable(line, path_name(row->key.file));
	else if (settings->grouping == GROUP_BY_FILE)
		buffer_add_printable(line, *row->key.file ? row->key.file : UNKNOWN_FILE);
	else
		buffer_add_printable(line, row->key.command);
	end_line(page);
}

/* A margin wider than half the terminal loses its left part, to leave room for the names. */
static void write_margin(struct page *page, const struct buffer *margin)
{
	size_t shown = margin->bytes.count;

	while (page->settings->width && shown > page->settings->width / 2 && shown >= BRANCH_WIDTH)
		shown -= BRANCH_WIDTH;
	buffer_add_string(&page->line, shown < margin->bytes.count ? "         ..." : TREE_MARGIN);
	if (shown)
		buffer_add(&page->line, margin->bytes.items + margin->bytes.count - shown, shown);
}

/* A frame that has all the weight of the one before stands right below it; others branch off. */
static void write_tree(struct page *page, const struct row_tree *tree)
{
	struct buffer margin __buffer = {};
	VECTOR(size_t) ends __vector = {}; /* of the margin, at each depth */

	vector_for_each(caller, &tree->lines) {
		const struct routine *routine = site_routine(page->graph, caller->site);

		ends.count = caller->depth - 1;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): depth 1 comes first */
		margin.bytes.count = ends.count ? *vector_last(&ends) : 0;
		if (!caller->is_sole || caller->depth == 1) {
			write_margin(page, &margin);
			buffer_add_string(&page->line, "|");
			end_line(page);
		}
		write_margin(page, &margin);
		if (!caller->is_sole) {
			buffer_printf(&page->line, "%c--%.2f%%--", caller->is_last ? ' ' : '|',
				      percent(caller->weight, page->column->weight));
			buffer_printf(&margin, "%-*s", BRANCH_WIDTH, caller->is_last ? "" : "|");
		} else if (caller->depth == 1) {
			buffer_add_string(&page->line, "---");
			buffer_add_string(&margin, "   ");
		}
		add_name(page, routine, routine->key.inlined ? " (inlined)" : "");
		end_line(page);
		vector_push(&ends, margin.bytes.count);
	}
	buffer_add_string(page->out, tree->lines.count ? "\n" : "");
}

static void write_column(struct page *page, size_t index)
{
	struct report_rows report __cleanup(report_rows_deinit);

	report_rows_init(&report, page->graph, index, &page->settings->report);
	page->column = &page->graph->columns.items[index];
	measure(page, &report);
	buffer_add_string(page->out, index ? "\n" : "");
	write_heading(page);
	if (!report.rows.count)
		buffer_add_string(page->out, "# No row reaches --percent-limit.\n");
	for (size_t i = 0; i < report.rows.count; i++) {
		write_row(page, &report.rows.items[i]);
		if (i < report.trees.count)
			write_tree(page, &report.trees.items[i]);
	}
}

static struct error *write_report(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct page page = { .graph = &view->graph, .settings = &view->settings, .out = out };

	for (size_t i = 0; i < view->graph.columns.count; i++)
		write_column(&page, i);
	buffer_deinit(&page.line);
	return NULL;
}

const struct format report_format = {
	.name = "report",
	.model = &view_model,
	.write = write_report,
	.diff = &diff_report_format,
	.options = OPTIONS_ROWS | OPTIONS_TREES | OPTIONS_NAMES,
	.several_events = true,
	.hides_addresses = true,
};

// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/models/view_model.h>
#include <profgen/view/comparison.h>

#include "diff_report.h"
#include "text.h"

#define COST_WIDTH 13
#define OBJECT_WIDTH 20

static void write_side(const char *label, const struct column *column, struct buffer *out)
{
	char *cost __free = text_of_cost(column->weight, column->unit);

	text_put(out, "# %s: %s in %" PRIu64 " sample%s of %s", label, cost, column->samples,
		 plural(column->samples), column->name);
}

/* Only a time is followed by its unit. The heading names any other. */
static void add_cost(struct buffer *line, const char *sign, u64 cost, const char *unit)
{
	char *number __free =
		unit_is_time(unit) ? text_of_cost(cost, unit) : path_format("%" PRIu64, cost);
	char *text __free = path_format("%s%s", sign, number);

	buffer_printf(line, " %*s", COST_WIDTH, text);
}

static void add_figures(struct buffer *line, const struct view *view, const struct cost_change *row)
{
	const struct column *before = view->baseline->graph.columns.items,
			    *after = view->graph.columns.items;
	u64 old = row->weights[SIDE_OLD], new = row->weights[SIDE_NEW];

	if (view->settings.absolute) {
		add_cost(line, new < old ? "-" : "+", max(old, new) - min(old, new), after->unit);
		add_cost(line, "", old, after->unit);
		add_cost(line, "", new, after->unit);
	} else {
		buffer_printf(line, "%+9.2f%%%9.2f%%%9.2f%%", row->change,
			      percent(old, before->weight), percent(new, after->weight));
	}
}

static void write_heading(const struct view *view, struct buffer *out)
{
	const struct view_settings *settings = &view->settings;
	int width = settings->absolute ? COST_WIDTH + 1 : 10;

	write_side("Old", view->baseline->graph.columns.items, out);
	write_side("New", view->graph.columns.items, out);
	buffer_printf(out, "# %s cost%s\n#\n#%*s%*s%*s  ",
		      settings->report.children ? "Total" : "Self",
		      settings->absolute ?
			      "" :
			      ", in shares of each; --absolute compares the costs themselves",
		      width - 1, "Change", width, "Old", width, "New");
	if (settings->report.grouping == GROUP_BY_FUNCTION)
		buffer_printf(out, "%-*s  ", OBJECT_WIDTH, grouping_title(GROUP_BY_OBJECT));
	buffer_printf(out, "%s\n#\n", grouping_title(settings->report.grouping));
}

static struct error *write_diff(const void *data, struct buffer *out)
{
	const struct view *view = data;
	const struct view_settings *settings = &view->settings;
	const struct call_graph *const graphs[] = { &view->baseline->graph, &view->graph };
	struct comparison_rows comparison __cleanup(comparison_rows_deinit);
	struct buffer line __buffer = {};

	comparison_rows_init(&comparison, graphs, &settings->report, settings->absolute);
	/* Other formats also list what only calls the sampled code. */
	vector_filter(&comparison.rows, row,
		      row->ranked.samples[SIDE_OLD] || row->ranked.samples[SIDE_NEW]);
	write_heading(view, out);
	if (!comparison.rows.count)
		buffer_add_string(out, "# No change reaches --percent-limit.\n");
	table_for_each(row, &comparison.rows) {
		char *name __free =
			text_of_name(row->key, settings->full_names || settings->report.grouping !=
									       GROUP_BY_FUNCTION);

		if (row->ranked.is_noise &&
		    (row == comparison.rows.items || !row[-1].ranked.is_noise))
			buffer_add_string(out, "# Sampling noise can explain the changes below.\n");
		add_figures(&line, view, &row->ranked);
		buffer_add_string(&line, "  ");
		if (settings->report.grouping == GROUP_BY_FUNCTION) {
			const char *object = path_name(row->object);

			text_line_cell(&line, object,
				       settings->width ?
					       OBJECT_WIDTH :
					       max(text_width(object), (size_t)OBJECT_WIDTH));
			buffer_add_string(&line, "  ");
		}
		text_line_name(&line, name, "", settings->width);
		text_line_end(&line, settings->width, out);
	}
	return NULL;
}

const struct format diff_report_format = {
	.name = "report",
	.model = &view_model,
	.write = write_diff,
	.options = OPTIONS_ROWS | OPTIONS_NAMES,
	.hides_addresses = true,
};

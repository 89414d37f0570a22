// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "row_fields.h"

static void add_text(field_vector *fields, const char *name, bool known, const char *value)
{
	vector_push(fields, (struct field){ name, known && *value ? FIELD_TEXT : FIELD_ABSENT,
					    .text = value });
}

static void add_number(field_vector *fields, const char *name, bool known, u64 value)
{
	vector_push(fields,
		    (struct field){ name, known ? FIELD_NUMBER : FIELD_ABSENT, .number = value });
}

void field_rows_init(struct field_rows *rows, const struct view *view, size_t column)
{
	const struct view_settings *settings = &view->settings;
	const struct call_graph *const graphs[] = { view_baseline(view), &view->graph };

	*rows = (struct field_rows){ view, .column = column };
	if (view->baseline)
		comparison_rows_init(&rows->changes, graphs, &settings->report, settings->absolute);
	else
		report_rows_with_totals(&rows->costs, &view->graph, column, &settings->report);
	rows->count = rows->costs.count + rows->changes.rows.count;
}

void field_rows_deinit(struct field_rows *rows)
{
	table_deinit(&rows->costs);
	comparison_rows_deinit(&rows->changes);
}

void field_add_plain(struct buffer *out, const struct field *field)
{
	if (field->kind == FIELD_CHANGE)
		buffer_printf(out, "%.*f", field->change == rint(field->change) ? 0 : 6,
			      field->change);
	else if (field->kind == FIELD_FLAG)
		buffer_add_string(out, field->number ? "true" : "false");
	else
		buffer_add_decimal(out, field->number);
}

void fields_add_event(field_vector *fields, const struct field_rows *rows)
{
	const struct view *view = rows->view;
	const struct column *column = &view->graph.columns.items[rows->column];

	add_text(fields, "event", true, column->name);
	add_text(fields, "unit", true, column->unit);
	add_number(fields, "event_samples", true, column->samples);
	add_number(fields, "event_weight", true, column->weight);
	if (!view->baseline)
		return;
	column = view_baseline(view)->columns.items;
	add_number(fields, "old_event_samples", true, column->samples);
	add_number(fields, "old_event_weight", true, column->weight);
	add_text(fields, "compares", true, view->settings.absolute ? "costs" : "shares");
}

#define CHANGE_FIELDS(cost)                                                                 \
	{                                                                                   \
		cost, cost "_samples", "old_" cost, "old_" cost "_samples", cost "_change", \
			cost "_is_noise"                                                    \
	}

static void add_change(field_vector *fields, const char *const *names,
		       const struct cost_change *cost)
{
	for (int side = SIDE_NEW; side >= SIDE_OLD; side--) {
		add_number(fields, *names++, true, cost->weights[side]);
		add_number(fields, *names++, true, cost->samples[side]);
	}
	vector_push(fields, (struct field){ *names++, FIELD_CHANGE, .change = cost->change });
	vector_push(fields, (struct field){ *names, FIELD_FLAG, .number = cost->is_noise });
}

static void add_changed_row(field_vector *fields, enum grouping grouping,
			    const struct changed_row *row)
{
	static const char *const self[] = CHANGE_FIELDS("self");
	static const char *const total[] = CHANGE_FIELDS("total");

	add_text(fields, "command", grouping == GROUP_BY_COMMAND, row->key);
	add_text(fields, "object", grouping == GROUP_BY_FUNCTION || grouping == GROUP_BY_OBJECT,
		 row->object);
	add_text(fields, "function", grouping == GROUP_BY_FUNCTION, row->key);
	add_text(fields, "file", grouping == GROUP_BY_FILE && strcmp(row->key, UNKNOWN_FILE),
		 row->key);
	add_change(fields, self, &row->self);
	add_change(fields, total, &row->total);
}

static void add_cost_row(field_vector *fields, const struct view *view,
			 const struct rollup_row *row)
{
	const struct call_graph *graph = &view->graph;
	enum grouping grouping = view->settings.report.grouping;
	const struct site *site = &graph->sites.items[row->site];
	const struct routine *routine = site_routine(graph, site_outermost(graph, row->site));
	const struct object *object = routine_object(graph, routine);
	bool in_function = grouping_is_in_function(grouping), whole = grouping == GROUP_BY_FUNCTION;
	bool by_thread = grouping == GROUP_BY_THREAD;
	u32 line = whole ? routine->line : site->line;

	add_text(fields, "command", true,
		 by_thread ? call_graph_thread(graph, row->key.thread)->name : row->key.command);
	add_number(fields, "thread", by_thread, row->key.thread);
	add_text(fields, "object", in_function || grouping == GROUP_BY_OBJECT, object_path(object));
	add_text(fields, "function", in_function, routine->name);
	add_text(fields, "symbol", in_function, routine->key.linkage_name ?: "");
	add_text(fields, "file", in_function || grouping == GROUP_BY_FILE,
		 whole ? routine->file : site->file);
	add_number(fields, "line", in_function && line, line);
	vector_push(fields,
		    (struct field){ "address",
				    grouping == GROUP_BY_INSTRUCTION ? FIELD_ADDRESS : FIELD_ABSENT,
				    .number = site->address });
	add_number(fields, "self", true, row->self);
	add_number(fields, "total", true, row->total);
	add_number(fields, "self_samples", true, row->self_samples);
	add_number(fields, "total_samples", true, row->total_samples);
}

void fields_add_row(field_vector *fields, const struct field_rows *rows, size_t index)
{
	if (rows->view->baseline)
		add_changed_row(fields, rows->view->settings.report.grouping,
				&rows->changes.rows.items[index]);
	else
		add_cost_row(fields, rows->view, &rows->costs.items[index]);
}

void fields_add_account(field_vector *fields, const struct view *view)
{
	add_number(fields, "seen", true, view->account->offered);
	add_number(fields, "used", true, account_used(view->account));
	add_number(fields, "dropped", true, view->account->dropped);
	add_number(fields, "lost", view->graph.counts->knows_lost, view->graph.counts->lost);
	if (!(view = view->baseline))
		return;
	add_number(fields, "old_dropped", true, view->account->dropped);
	add_number(fields, "old_lost", view->graph.counts->knows_lost, view->graph.counts->lost);
}

// SPDX-License-Identifier: GPL-2.0-only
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

void fields_add_event(field_vector *fields, const struct column *column)
{
	add_text(fields, "event", true, column->name);
	add_text(fields, "unit", true, column->unit);
	add_number(fields, "event_samples", true, column->samples);
	add_number(fields, "event_weight", true, column->weight);
}

void fields_add_row(field_vector *fields, const struct view *view, const struct rollup_row *row)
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

void fields_add_account(field_vector *fields, const struct view *view)
{
	add_number(fields, "seen", true, view->account->offered);
	add_number(fields, "used", true, account_used(view->account));
	add_number(fields, "dropped", true, view->account->dropped);
	add_number(fields, "lost", view->graph.counts->knows_lost, view->graph.counts->lost);
}

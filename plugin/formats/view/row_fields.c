// SPDX-License-Identifier: GPL-2.0-only
#include "row_fields.h"

static struct field text(const char *name, bool known, const char *value)
{
	return (struct field){ name, known && *value ? FIELD_TEXT : FIELD_ABSENT, .text = value };
}

static struct field number(const char *name, bool known, u64 value)
{
	return (struct field){ name, known ? FIELD_NUMBER : FIELD_ABSENT, .number = value };
}

struct event_fields fields_of_event(const struct column *column)
{
	return (struct event_fields){ { text("event", true, column->name),
					text("unit", true, column->unit),
					number("event_samples", true, column->samples),
					number("event_weight", true, column->weight) } };
}

struct row_fields fields_of_row(const struct view *view, const struct rollup_row *row)
{
	const struct call_graph *graph = &view->graph;
	enum grouping grouping = view->settings.report.grouping;
	const struct site *site = &graph->sites.items[row->site];
	const struct routine *routine = site_routine(graph, site_outermost(graph, row->site));
	const struct object *object = routine_object(graph, routine);
	bool in_function = grouping_is_in_function(grouping), whole = grouping == GROUP_BY_FUNCTION;
	bool by_thread = grouping == GROUP_BY_THREAD;
	u32 line = whole ? routine->line : site->line;

	return (struct row_fields){ {
		text("command", true,
		     by_thread ? call_graph_thread(graph, row->key.thread)->name :
				 row->key.command),
		number("thread", by_thread, row->key.thread),
		text("object", in_function || grouping == GROUP_BY_OBJECT, object_path(object)),
		text("function", in_function, routine->name),
		text("symbol", in_function, routine->key.linkage_name ?: ""),
		text("file", in_function || grouping == GROUP_BY_FILE,
		     whole ? routine->file : site->file),
		number("line", in_function && line, line),
		{ "address", grouping == GROUP_BY_INSTRUCTION ? FIELD_ADDRESS : FIELD_ABSENT,
		  .number = site->address },
		number("self", true, row->self),
		number("total", true, row->total),
		number("self_samples", true, row->self_samples),
		number("total_samples", true, row->total_samples),
	} };
}

struct account_fields fields_of_account(const struct view *view)
{
	const struct account *account = view->account;
	const struct counts *counts = view->graph.counts;

	return (struct account_fields){ { number("seen", true, account->offered),
					  number("used", true, account_used(account)),
					  number("dropped", true, account->dropped),
					  number("lost", counts->knows_lost, counts->lost) } };
}

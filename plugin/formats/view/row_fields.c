// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>

#include "row_fields.h"

static int self_order(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;

	return first_of(compare(b->self, a->self), compare(b->total, a->total),
			strcmp(a->key.command, b->key.command), compare(a->site, b->site));
}

void rows_init(struct report_model *rows, const struct view *view, size_t column)
{
	struct report_settings settings = view->settings.report;

	settings.children = true;
	settings.tree = TREE_NONE;
	report_model_init(rows, &view->graph, column, &settings);
	if (view->settings.report.children)
		return;
	vector_filter(&rows->rows, row,
		      percent(row->self, view->graph.columns.items[column].weight) >=
			      settings.percent_limit);
	vector_sort(&rows->rows, self_order);
}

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

struct row_fields fields_of_row(const struct view *view, const struct report_row *row)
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
		     by_thread ? call_graph_thread(graph, row->key.point)->name : row->key.command),
		number("thread", by_thread, row->key.point),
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

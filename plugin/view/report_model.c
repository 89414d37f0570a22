// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/view/report_model.h>

/* As in perf report. */
#define DEFAULT_TREE_PERCENT 0.5

/* A stack, on its way through a row's tree. Towards callees, `at.caller` is an index in `sites`. */
struct stack_cursor {
	struct frame_cursor at;
	u32 stack, routine;
};

/* Stacks that have come the same way. */
struct cursor_group {
	size_t first, count;
	struct tree_line line;
};

typedef VECTOR(struct cursor_group) group_vector;

struct report_builder {
	struct report_model *report;
	const struct call_graph *graph;
	const struct report_settings *settings;
	size_t column;
	double tree_percent;
	VECTOR(u32)
	sites; /* for trees of callees: NO_SITE, then a stack from its leaf, and so on */
};

const char *grouping_title(enum grouping grouping)
{
	static const char *const titles[] = {
		[GROUP_BY_FUNCTION] = "Symbol",
		[GROUP_BY_LINE] = "Source Line, Symbol",
		[GROUP_BY_INSTRUCTION] = "Address, Symbol",
		[GROUP_BY_OBJECT] = "Shared Object",
		[GROUP_BY_FILE] = "Source File",
		[GROUP_BY_COMMAND] = "Command",
		[GROUP_BY_THREAD] = "Thread:Command",
	};

	return titles[grouping];
}

static bool reaches(const struct report_builder *builder, u64 weight, double limit)
{
	return percent(weight, builder->graph->columns.items[builder->column].weight) >= limit;
}

static struct report_key key_of(const struct report_builder *builder, const struct stack *stack,
				u32 innermost)
{
	const struct call_graph *graph = builder->graph;
	const struct site *sites = graph->sites.items;
	struct report_key key = {
		.command = stack->key.command,
		.routine = sites[site_outermost(builder->graph, innermost)].routine
	};

	switch (builder->settings->grouping) {
	case GROUP_BY_INSTRUCTION:
		key.point = sites[innermost].address;
		return key;
	case GROUP_BY_LINE:
		key.file = sites[innermost].file;
		key.point = sites[innermost].line;
		return key;
	case GROUP_BY_OBJECT:
		return (struct report_key){ "", .file = object_path(routine_object(
							graph, site_routine(graph, innermost))) };
	case GROUP_BY_FILE:
		return (struct report_key){ "", .file = sites[innermost].file };
	case GROUP_BY_COMMAND:
	case GROUP_BY_THREAD:
		return (struct report_key){ key.command, .point = builder->settings->grouping ==
										  GROUP_BY_THREAD ?
									  stack->key.thread :
									  0 };
	default:
		return key;
	}
}

static void add_up(struct report_row *row, const struct stack *stack, u32 site, bool leaf)
{
	row->site = site;
	accumulate(&row->total, stack->weight);
	accumulate(&row->total_samples, stack->samples);
	accumulate(&row->self, leaf ? stack->weight : 0);
	accumulate(&row->self_samples, leaf ? stack->samples : 0);
}

/* Under recursion, callers start at the innermost call, and callees at the outermost. */
static void start_cursor(struct report_builder *builder, struct report_row *row, size_t stack,
			 struct frame_cursor at, bool again)
{
	if (builder->settings->tree == TREE_CALLEES) {
		at = (struct frame_cursor){ *vector_last(&builder->sites),
					    builder->sites.count - 1 };
		row->cursors.count -= again;
	} else if (again) {
		return;
	}
	vector_push(&row->cursors, (struct stack_cursor){ .at = at, .stack = stack });
}

/* The first pass adds up the rows; the second gives stacks to those that will show a tree. */
static void visit_stack(struct report_builder *builder, size_t index, bool second_pass)
{
	const struct call_graph *graph = builder->graph;
	const struct stack *stack = &graph->stacks.items[index];
	bool lists_sites = second_pass && builder->settings->tree == TREE_CALLEES;
	size_t stamp = 2 * index + second_pass + 1;
	struct frame_cursor at = { stack->key.site, stack->key.caller };

	if (lists_sites)
		vector_push(&builder->sites, NO_SITE);
	for (bool leaf = true; at.site != NO_SITE && (leaf || builder->settings->children);
	     leaf = false) {
		struct report_key key = key_of(builder, stack, at.site);
		struct report_row *row = table_get(&builder->report->rows, &key);

		for (u32 site = at.site; lists_sites && site <= site_outermost(graph, at.site);
		     site++)
			vector_push(&builder->sites, site);
		/* A recursive function counts once in a stack. */
		if (!second_pass && row->last_stack != stamp)
			add_up(row, stack, at.site, leaf);
		else if (second_pass && reaches(builder, row->total, builder->tree_percent))
			start_cursor(builder, row, index, at, row->last_stack == stamp);
		row->last_stack = stamp;
		at = frame_cursor_to_caller(graph, at);
	}
}

static struct frame_cursor advance(const struct report_builder *builder, struct frame_cursor at)
{
	if (builder->settings->tree == TREE_CALLERS)
		return frame_cursor_next(builder->graph, at);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each cursor has its sites */
	return (struct frame_cursor){ builder->sites.items[at.caller - 1], at.caller - 1 };
}

static int cursor_order(const void *left, const void *right)
{
	const struct stack_cursor *a = left, *b = right;

	return compare(a->routine, b->routine) ?: compare(a->stack, b->stack);
}

static int group_order(const void *left, const void *right)
{
	const struct cursor_group *a = left, *b = right;

	return compare(a->line.weight, b->line.weight) ?: compare(b->first, a->first);
}

/* Splits @whole by the frame that each cursor is at, and pushes the parts, the heaviest last. */
static void split(const struct report_builder *builder, struct stack_cursor *cursors,
		  const struct cursor_group *whole, group_vector *due)
{
	size_t end = whole->first + whole->count, start = due->count;
	bool mixed = false;

	for (size_t i = whole->first; i < end; i++) {
		cursors[i].routine =
			cursors[i].at.site == NO_SITE ?
				UINT32_MAX :
				builder->graph->sites.items[cursors[i].at.site].routine;
		mixed |= cursors[i].routine != cursors[whole->first].routine;
	}
	if (mixed)
		qsort(&cursors[whole->first], whole->count, sizeof(*cursors), cursor_order);
	for (size_t i = whole->first; i < end && cursors[i].at.site != NO_SITE;) {
		struct cursor_group part = { .first = i,
					     .line = { .site = cursors[i].at.site,
						       .depth = whole->line.depth + 1,
						       .is_sole = !mixed } };

		for (u32 routine = cursors[i].routine; i < end && cursors[i].routine == routine;
		     i++, part.count++) {
			accumulate(&part.line.weight,
				   builder->graph->stacks.items[cursors[i].stack].weight);
			cursors[i].at = advance(builder, cursors[i].at);
		}
		if (reaches(builder, part.line.weight, builder->tree_percent))
			vector_push(due, part);
	}
	if (due->count > start) {
		qsort(&due->items[start], due->count - start, sizeof(*due->items), group_order);
		due->items[start].line.is_last = true;
	}
}

static void list_tree(const struct report_builder *builder, struct report_row *row)
{
	group_vector due __vector = {};
	struct cursor_group group = { .count = row->cursors.count };

	split(builder, row->cursors.items, &group, &due);
	while (due.count) {
		group = due.items[--due.count];
		vector_push(&row->tree, group.line);
		split(builder, row->cursors.items, &group, &due);
	}
	vector_deinit(&row->cursors);
}

static int row_order(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;

	return first_of(compare(b->total, a->total), compare(b->self, a->self),
			strcmp(a->key.command, b->key.command), compare(a->site, b->site));
}

void report_model_init(struct report_model *report, const struct call_graph *graph, size_t column,
		       const struct report_settings *settings)
{
	double limit = settings->percent_limit;
	struct report_builder builder = { report, graph, settings, column,
					  .tree_percent =
						  limit < 0 ? DEFAULT_TREE_PERCENT : limit };
	size_t first = column_start(graph, column), end = column_start(graph, column + 1);

	*report = (struct report_model){};
	for (int pass = 0;
	     pass < 1 + (graph->columns.items[column].has_callers && settings->tree != TREE_NONE);
	     pass++)
		for (size_t i = first; i < end; i++)
			visit_stack(&builder, i, pass);
	vector_filter(&report->rows, row, reaches(&builder, row->total, limit));
	vector_sort(&report->rows, row_order);
	table_for_each(row, &report->rows)
		if (row->cursors.count)
			list_tree(&builder, row);
	vector_deinit(&builder.sites);
}

void report_model_deinit(struct report_model *report)
{
	table_for_each(row, &report->rows) {
		vector_deinit(&row->tree);
		vector_deinit(&row->cursors);
	}
	table_deinit(&report->rows);
}

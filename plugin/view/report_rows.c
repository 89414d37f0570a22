// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/view/report_rows.h>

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
	struct report_rows *report;
	const struct call_graph *graph;
	const struct report_settings *settings;
	u64 whole; /* the weight of the column */
	double tree_percent;
	VECTOR(u32) sites; /* for trees of callees: NO_SITE, a stack from its leaf, and so on */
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

static __always_inline struct rollup_key key_of(const struct call_graph *graph,
						enum grouping grouping, const struct stack *stack,
						u32 innermost)
{
	const struct site *site = &graph->sites.items[innermost];
	struct rollup_key key = { .command = stack->key.command };

	if (grouping_is_in_function(grouping))
		key.host = site_host(graph, innermost);
	if (grouping == GROUP_BY_OBJECT || grouping == GROUP_BY_FILE)
		key.command = "";
	if (grouping == GROUP_BY_OBJECT)
		key.file = object_path(routine_object(graph, site_routine(graph, innermost)));
	if (grouping == GROUP_BY_FILE || grouping == GROUP_BY_LINE)
		key.file = site->file;
	if (grouping == GROUP_BY_LINE)
		key.line = site->line;
	if (grouping == GROUP_BY_INSTRUCTION)
		key.address = site->address;
	if (grouping == GROUP_BY_THREAD)
		key.thread = stack->key.thread;
	return key;
}

static int total_order(const void *left, const void *right)
{
	const struct rollup_row *a = left, *b = right;

	return first_of(compare(b->total, a->total), compare(b->self, a->self),
			strcmp(a->key.command, b->key.command), compare(a->site, b->site));
}

static int self_order(const void *left, const void *right)
{
	const struct rollup_row *a = left, *b = right;

	return compare(b->self, a->self) ?: total_order(a, b);
}

/* The order and the limit go by the cost that the user asked for, whatever @with_callers is. */
static void find_rows(rollup_table *rows, const struct call_graph *graph, size_t column,
		      const struct report_settings *settings, bool with_callers)
{
	column_for_each(stack, graph, column)
		address_for_each(at, graph, stack, with_callers)
			rollup_add(rows, key_of(graph, settings->grouping, stack, at.site), stack,
				   at);
	vector_filter(rows, row,
		      percent(settings->children ? row->total : row->self,
			      graph->columns.items[column].weight) >= settings->percent_limit);
	table_sort(rows, settings->children ? total_order : self_order);
}

void report_rows_with_totals(rollup_table *rows, const struct call_graph *graph, size_t column,
			     const struct report_settings *settings)
{
	find_rows(rows, graph, column, settings, true);
}

static bool is_in_tree(const struct report_builder *builder, u64 weight)
{
	return percent(weight, builder->whole) >= builder->tree_percent;
}

/* Under recursion, callers start at the innermost call, and callees at the outermost. */
static void start_cursor(struct report_builder *builder, struct row_tree *tree, u32 stack,
			 struct frame_cursor at)
{
	bool again = tree->cursors.count && vector_last(&tree->cursors)->stack == stack;

	if (builder->settings->tree == TREE_CALLEES) {
		at = (struct frame_cursor){ *vector_last(&builder->sites),
					    builder->sites.count - 1 };
		tree->cursors.count -= again;
	} else if (again) {
		return;
	}
	vector_push(&tree->cursors, (struct stack_cursor){ .at = at, .stack = stack });
}

/* Gives @stack to each of its rows that has a tree. */
static void start_cursors(struct report_builder *builder, const struct stack *stack)
{
	const struct call_graph *graph = builder->graph;
	struct report_rows *report = builder->report;
	bool lists_sites = builder->settings->tree == TREE_CALLEES;

	if (lists_sites)
		vector_push(&builder->sites, NO_SITE);
	address_for_each(at, graph, stack, builder->settings->children) {
		struct rollup_key key = key_of(graph, builder->settings->grouping, stack, at.site);
		const struct rollup_row *row = table_find(&report->rows, &key);

		for (u32 site = at.site; lists_sites && site <= site_outermost(graph, at.site);
		     site++)
			vector_push(&builder->sites, site);
		if (row && row < report->rows.items + report->trees.count)
			start_cursor(builder, &report->trees.items[row - report->rows.items],
				     stack - graph->stacks.items, at);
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
		if (is_in_tree(builder, part.line.weight))
			vector_push(due, part);
	}
	if (due->count > start) {
		qsort(&due->items[start], due->count - start, sizeof(*due->items), group_order);
		due->items[start].line.is_last = true;
	}
}

static void list_tree(const struct report_builder *builder, struct row_tree *tree)
{
	group_vector due __vector = {};
	struct cursor_group group = { .count = tree->cursors.count };

	split(builder, tree->cursors.items, &group, &due);
	while (due.count) {
		group = due.items[--due.count];
		vector_push(&tree->lines, group.line);
		split(builder, tree->cursors.items, &group, &due);
	}
	vector_deinit(&tree->cursors);
}

void report_rows_init(struct report_rows *report, const struct call_graph *graph, size_t column,
		      const struct report_settings *settings)
{
	double limit = settings->percent_limit;
	struct report_builder builder = { report, graph, settings,
					  graph->columns.items[column].weight,
					  .tree_percent =
						  limit < 0 ? DEFAULT_TREE_PERCENT : limit };

	*report = (struct report_rows){};
	find_rows(&report->rows, graph, column, settings, settings->children);
	if (!graph->columns.items[column].has_callers || settings->tree == TREE_NONE)
		return;
	table_for_each(row, &report->rows)
		if (is_in_tree(&builder, row->total))
			vector_push(&report->trees, (struct row_tree){});
	column_for_each(stack, graph, column)
		start_cursors(&builder, stack);
	vector_for_each(tree, &report->trees)
		list_tree(&builder, tree);
	vector_deinit(&builder.sites);
}

void report_rows_deinit(struct report_rows *report)
{
	vector_for_each(tree, &report->trees)
		vector_deinit(&tree->lines);
	vector_deinit(&report->trees);
	table_deinit(&report->rows);
}

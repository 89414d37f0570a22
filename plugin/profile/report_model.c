// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/message.h>
#include <profgen/report_model.h>

/* As in perf report. */
#define DEFAULT_CALLER_PERCENT 0.5

/* A stack, on its way up a row's tree of callers. */
struct climber {
	struct frame_cursor at;
	u32 stack, routine;
};

/* Climbers that have come the same way. */
struct party {
	size_t first, count;
	struct caller_line line;
};

typedef VECTOR(struct party) party_vector;

struct survey {
	struct report_model *report;
	const struct call_graph *graph;
	const struct report_settings *settings;
	size_t column;
	double caller_percent;
};

static bool reaches(const struct survey *survey, u64 weight, double limit)
{
	return percent(weight, survey->graph->columns.items[survey->column].weight) >= limit;
}

static struct report_key key_of(const struct survey *survey, const struct stack *stack,
				u32 innermost)
{
	const struct site *sites = survey->graph->sites.items;
	struct report_key key = { .command = stack->key.command,
				  .routine =
					  sites[site_outermost(survey->graph, innermost)].routine };

	if (survey->settings->grouping == GROUP_BY_INSTRUCTION) {
		key.point = sites[innermost].address;
	} else if (survey->settings->grouping == GROUP_BY_LINE) {
		key.file = sites[innermost].file;
		key.point = sites[innermost].line;
	}
	return key;
}

/* The first pass adds up the rows; the second gives stacks to those that will show callers. */
static bool visit_stack(struct survey *survey, size_t index, bool second_pass)
{
	const struct call_graph *graph = survey->graph;
	const struct stack *stack = &graph->stacks.items[index];
	size_t stamp = 2 * index + second_pass + 1;
	struct frame_cursor at = { stack->key.site, stack->key.caller };

	for (bool leaf = true; at.site != NO_SITE && (leaf || survey->settings->children);
	     leaf = false) {
		struct report_key key = key_of(survey, stack, at.site);
		struct report_row *row = table_get(&survey->report->rows, &key);

		if (!row)
			return false;
		/* A recursive function counts once in a stack. */
		if (row->last_stack != stamp && !second_pass) {
			row->site = at.site;
			accumulate(&row->total, stack->weight);
			accumulate(&row->self, leaf ? stack->weight : 0);
		} else if (row->last_stack != stamp &&
			   reaches(survey, row->total, survey->caller_percent) &&
			   !vector_push(&row->climbers,
					(struct climber){ .at = at, .stack = index })) {
			return false;
		}
		row->last_stack = stamp;
		at = frame_cursor_next(
			graph, (struct frame_cursor){ site_outermost(graph, at.site), at.caller });
	}
	return true;
}

static int climber_order(const void *left, const void *right)
{
	const struct climber *a = left, *b = right;

	return compare(a->routine, b->routine) ?: compare(a->stack, b->stack);
}

static int party_order(const void *left, const void *right)
{
	const struct party *a = left, *b = right;

	return compare(a->line.weight, b->line.weight) ?: compare(b->first, a->first);
}

/* Splits @whole by the frame that each climber is at, and pushes the parts, the heaviest last. */
static bool split(const struct survey *survey, struct climber *climbers, const struct party *whole,
		  party_vector *due)
{
	size_t end = whole->first + whole->count, start = due->count;
	bool mixed = false;

	for (size_t i = whole->first; i < end; i++) {
		climbers[i].routine =
			climbers[i].at.site == NO_SITE ?
				UINT32_MAX :
				survey->graph->sites.items[climbers[i].at.site].routine;
		mixed |= climbers[i].routine != climbers[whole->first].routine;
	}
	if (mixed)
		qsort(&climbers[whole->first], whole->count, sizeof(*climbers), climber_order);
	for (size_t i = whole->first; i < end && climbers[i].at.site != NO_SITE;) {
		struct party part = { .first = i,
				      .line = { .site = climbers[i].at.site,
						.depth = whole->line.depth + 1,
						.is_sole = !mixed } };

		for (u32 routine = climbers[i].routine; i < end && climbers[i].routine == routine;
		     i++, part.count++) {
			accumulate(&part.line.weight,
				   survey->graph->stacks.items[climbers[i].stack].weight);
			climbers[i].at = frame_cursor_next(survey->graph, climbers[i].at);
		}
		if (reaches(survey, part.line.weight, survey->caller_percent) &&
		    !vector_push(due, part))
			return false;
	}
	if (due->count > start) {
		qsort(&due->items[start], due->count - start, sizeof(*due->items), party_order);
		due->items[start].line.is_last = true;
	}
	return true;
}

static bool climb(const struct survey *survey, struct report_row *row)
{
	party_vector due __vector = {};
	struct party party = { .count = row->climbers.count };

	while (split(survey, row->climbers.items, &party, &due)) {
		if (!due.count) {
			vector_deinit(&row->climbers);
			return true;
		}
		party = due.items[--due.count];
		if (!vector_push(&row->callers, party.line))
			break;
	}
	return false;
}

static int row_order(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;

	return first_of(compare(b->total, a->total), compare(b->self, a->self),
			strcmp(a->key.command, b->key.command), compare(a->site, b->site));
}

struct error *report_model_init(struct report_model *report, const struct call_graph *graph,
				size_t column, const struct report_settings *settings)
{
	double limit = settings->percent_limit;
	struct survey survey = { report, graph, settings, column,
				 limit < 0 ? DEFAULT_CALLER_PERCENT : limit };

	*report = (struct report_model){};
	for (int pass = 0; pass < 1 + graph->columns.items[column].has_callers; pass++)
		for (size_t i = 0; i < graph->stacks.count; i++)
			if (graph->stacks.items[i].key.column == column &&
			    !visit_stack(&survey, i, pass))
				return &error_no_memory;
	vector_filter(&report->rows, row, reaches(&survey, row->total, limit));
	vector_sort(&report->rows, row_order);
	table_for_each(row, &report->rows)
		if (row->climbers.count && !climb(&survey, row))
			return &error_no_memory;
	return NULL;
}

void report_model_deinit(struct report_model *report)
{
	table_for_each(row, &report->rows) {
		vector_deinit(&row->callers);
		vector_deinit(&row->climbers);
	}
	table_deinit(&report->rows);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/symbols/object_match.h>
#include <profgen/view/comparison.h>

#define LAMBDA "{lambda"
/* Chance goes beyond so many standard deviations in one row of 370. */
#define NOISE_DEVIATIONS 3

static void add_lasting_name(struct buffer *out, struct call_graph *graph,
			     const struct routine *routine)
{
	const char *name = routine->name, *clone = strstr(name, " [clone .");
	const char *end = name + lasting_length(name);

	/* A demangler may have put the suffix in brackets. */
	if (clone && clone > name)
		end = min(end, clone);
	if (!routine->key.linkage_name && routine->key.object) {
		buffer_printf(out, "[unknown in %s]",
			      object_lasting_name(routine_object(graph, routine), &graph->strings));
		return;
	}
	for (const char *at; (at = strstr(name, LAMBDA " at ")) && at + strcspn(at, "}") < end;
	     name = at + strcspn(at, "}"))
		buffer_add(out, name, at + strlen(LAMBDA) - name);
	buffer_add(out, name, end - name);
}

/* Also adds up @commands, and returns the heaviest, or NULL. */
static const char *rename_all(struct call_graph *graph, struct string_pool *strings,
			      rollup_table *commands)
{
	struct buffer name __buffer = {};
	const struct rollup_row *heaviest = NULL;

	table_for_each(routine, &graph->routines) {
		name.bytes.count = 0;
		add_lasting_name(&name, graph, routine);
		routine->name = string_pool_add(strings, buffer_text(&name));
	}
	table_for_each(stack, &graph->stacks) {
		stack->key.command = string_pool_add(strings, stack->key.command);
		rollup_add(commands, (struct rollup_key){ .command = stack->key.command }, stack,
			   stack_top(stack));
	}
	table_for_each(command, commands)
		if (!heaviest || command->total > heaviest->total)
			heaviest = command;
	return heaviest ? heaviest->key.command : NULL;
}

void comparison_align(struct call_graph *old, struct call_graph *new)
{
	rollup_table old_commands __table = {}, new_commands __table = {};
	struct rollup_key was = { .command = rename_all(old, &new->strings, &old_commands) };
	struct rollup_key is = { .command = rename_all(new, &new->strings, &new_commands) };

	/* Two builds are often kept side by side, under two names. */
	if (!was.command || !is.command || table_find(&new_commands, &was) ||
	    table_find(&old_commands, &is))
		return;
	table_for_each(stack, &old->stacks)
		if (stack->key.command == was.command)
			stack->key.command = is.command;
}

static const char *name_of(struct comparison_rows *comparison, const struct call_graph *graph,
			   const struct stack *stack, u32 site, enum grouping grouping)
{
	const struct routine *routine = site_routine(graph, site_outermost(graph, site));

	switch (grouping) {
	case GROUP_BY_COMMAND:
		return stack->key.command;
	case GROUP_BY_OBJECT:
		return object_lasting_name(routine_object(graph, routine), &comparison->strings);
	case GROUP_BY_FILE:
		return string_pool_add(&comparison->strings,
				       *graph->sites.items[site].file ?
					       path_name(graph->sites.items[site].file) :
					       UNKNOWN_FILE);
	default:
		return routine->name;
	}
}

static void add_side(struct comparison_rows *comparison, const struct call_graph *graph, int side,
		     const struct report_settings *settings)
{
	rollup_table costs __table = {};

	table_for_each(stack, &graph->stacks)
		address_for_each(at, graph, stack, true) {
			const char *name =
				name_of(comparison, graph, stack, at.site, settings->grouping);

			rollup_add(&costs, (struct rollup_key){ .name = name }, stack, at);
		}
	table_for_each(cost, &costs) {
		struct changed_row *row = table_get(&comparison->rows, &cost->key.name);

		row->object = object_path(routine_object(graph, site_routine(graph, cost->site)));
		row->self.weights[side] = cost->self;
		row->self.samples[side] = cost->self_samples;
		row->total.weights[side] = cost->total;
		row->total.samples[side] = cost->total_samples;
	}
}

/*
 * The standard deviation of the difference of two @costs, if both had the same true value. Samples
 * fall on a row by chance, and each adds its side's step to the cost. Shares are fractions here.
 * viewer/cost.js does the same.
 */
static double noise_of(const double costs[SIDES], const double steps[SIDES], bool absolute)
{
	double both = steps[SIDE_OLD] + steps[SIDE_NEW];
	/* The side with the finer steps knows the true value better. */
	double pooled =
		both > 0 ? (costs[SIDE_OLD] * steps[SIDE_NEW] + costs[SIDE_NEW] * steps[SIDE_OLD]) /
				   both :
			   0;

	return sqrt(pooled * both * (absolute ? 1 : fmax(1 - pooled, 0)));
}

static void measure(struct cost_change *cost, const struct call_graph *const graphs[SIDES],
		    bool absolute)
{
	double costs[SIDES], steps[SIDES];

	for (int side = 0; side < SIDES; side++) {
		const struct column *column = graphs[side]->columns.items;
		double whole = absolute ? 1 : (double)(column->weight ?: 1);

		costs[side] = (double)cost->weights[side] / whole;
		steps[side] = (double)column->step / whole;
	}
	cost->change = costs[SIDE_NEW] - costs[SIDE_OLD];
	cost->is_noise = fabs(cost->change) <= NOISE_DEVIATIONS * noise_of(costs, steps, absolute);
	cost->change *= absolute ? 1 : 100;
}

/* Of two changes of one size the growth comes first, as in shares it causes the other. */
static int change_order(const void *left, const void *right)
{
	const struct changed_row *row = left, *other = right;
	const struct cost_change *a = &row->ranked, *b = &other->ranked;

	return first_of(compare(a->is_noise, b->is_noise),
			compare(round(fabs(b->change) * 1e6), round(fabs(a->change) * 1e6)),
			compare(b->change, a->change), strcmp(row->key, other->key));
}

void comparison_rows_init(struct comparison_rows *comparison,
			  const struct call_graph *const graphs[SIDES],
			  const struct report_settings *settings, bool absolute)
{
	u64 whole =
		graphs[SIDE_OLD]->columns.items->weight ?: graphs[SIDE_NEW]->columns.items->weight;

	*comparison = (struct comparison_rows){};
	for (int side = 0; side < SIDES; side++)
		add_side(comparison, graphs[side], side, settings);
	table_for_each(row, &comparison->rows) {
		measure(&row->self, graphs, absolute);
		measure(&row->total, graphs, absolute);
		row->ranked = settings->children ? row->total : row->self;
	}
	vector_filter(&comparison->rows, row,
		      fabs(row->ranked.change) * (absolute ? 100 / (double)whole : 1) >=
			      settings->percent_limit);
	vector_sort(&comparison->rows, change_order);
}

void comparison_rows_deinit(struct comparison_rows *comparison)
{
	table_deinit(&comparison->rows);
	string_pool_deinit(&comparison->strings);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/line_costs.h>

static int part_order(const struct line_cost_key *a, const struct line_cost_key *b)
{
	return first_of(compare(a->host, b->host), compare(a->routine, b->routine),
			a->file == b->file ? 0 : strcmp(a->file, b->file));
}

static int line_order(const void *left, const void *right)
{
	const struct line_cost_key *a = left, *b = right;

	return part_order(a, b) ?: compare(a->line, b->line);
}

static void add_stack(line_cost_table *costs, const struct call_graph *graph,
		      const struct stack *stack, const bool *wanted, bool by_host)
{
	bool is_leaf = true;

	stack_for_each(at, graph, stack) {
		const struct site *site = &graph->sites.items[at.site];
		u32 host = by_host ? graph->sites.items[site_outermost(graph, at.site)].routine : 0;
		struct line_cost_key key = { site->file, host, site->routine, site->line };
		struct line_cost *cost =
			wanted[by_host ? host : site->routine] ? table_get(costs, &key) : NULL;

		/* A line that recurs counts once in a stack. */
		if (cost && cost->last_stack != stack) {
			accumulate(&cost->self, is_leaf ? stack->weight : 0);
			accumulate(&cost->total, stack->weight);
			cost->last_stack = stack;
		}
		is_leaf = false;
	}
}

void line_costs_init(line_cost_table *costs, const struct call_graph *graph,
		     const struct stack_choice *choice, const bool *wanted, bool by_host)
{
	*costs = (line_cost_table){};
	column_for_each(stack, graph, choice->column)
		if (stack_is_chosen(stack, choice))
			add_stack(costs, graph, stack, wanted, by_host);
	line_costs_sort(costs);
}

void line_costs_sort(line_cost_table *costs)
{
	vector_sort(costs, line_order);
}

bool line_costs_next(const line_cost_table *costs, struct line_part *part)
{
	size_t first = part->items ? part->items + part->count - costs->items : 0, end = first;

	while (end < costs->count && !part_order(&costs->items[end].key, &costs->items[first].key))
		end++;
	if (end > first)
		*part = (struct line_part){ &costs->items[first], end - first };
	return end > first;
}

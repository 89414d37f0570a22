// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/line_costs.h>

static int part_order(const struct rollup_key *a, const struct rollup_key *b)
{
	return first_of(compare(a->host, b->host), compare(a->routine, b->routine),
			a->file == b->file ? 0 : strcmp(a->file, b->file));
}

static int line_order(const void *left, const void *right)
{
	const struct rollup_key *a = left, *b = right;

	return part_order(a, b) ?: compare(a->line, b->line);
}

static void add_stack(rollup_table *costs, const struct call_graph *graph,
		      const struct stack *stack, const bool *wanted, bool by_host)
{
	stack_for_each(at, graph, stack) {
		const struct site *site = &graph->sites.items[at.site];
		struct rollup_key key = { .file = site->file,
					  .line = site->line,
					  .host = by_host ? site_host(graph, at.site) : 0,
					  .routine = site->routine };

		if (wanted[by_host ? key.host : key.routine])
			rollup_add(costs, key, stack, at);
	}
}

void line_costs_init(rollup_table *costs, const struct call_graph *graph,
		     const struct stack_choice *choice, const bool *wanted, bool by_host)
{
	*costs = (rollup_table){};
	column_for_each(stack, graph, choice->column)
		if (stack_is_chosen(stack, choice))
			add_stack(costs, graph, stack, wanted, by_host);
	line_costs_sort(costs);
}

void line_costs_sort(rollup_table *costs)
{
	vector_sort(costs, line_order);
}

bool line_costs_next(const rollup_table *costs, struct line_part *part)
{
	size_t first = part->items ? part->items + part->count - costs->items : 0, end = first;

	while (end < costs->count && !part_order(&costs->items[end].key, &costs->items[first].key))
		end++;
	if (end > first)
		*part = (struct line_part){ &costs->items[first], end - first };
	return end > first;
}

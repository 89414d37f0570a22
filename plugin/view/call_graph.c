// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/call_graph.h>

void call_graph_deinit(struct call_graph *graph)
{
	vector_deinit(&graph->columns);
	table_deinit(&graph->stacks);
	vector_deinit(&graph->nodes);
	vector_deinit(&graph->sites);
	table_deinit(&graph->routines);
	table_deinit(&graph->threads);
	table_deinit(&graph->files);
	string_pool_deinit(&graph->strings);
}

void call_graph_sum_columns(struct call_graph *graph)
{
	vector_for_each(column, &graph->columns)
		column->samples = column->period = column->weight = column->callerless = 0;
	table_for_each(stack, &graph->stacks) {
		struct column *column = &graph->columns.items[stack->key.column];
		u32 caller = graph->nodes.items[stack->key.caller].site;

		accumulate(&column->samples, stack->samples);
		accumulate(&column->period, stack->period);
		accumulate(&column->weight, stack->weight);
		column->has_callers |= caller != NO_SITE;
		if (caller == NO_SITE || !site_routine(graph, caller)->key.object)
			accumulate(&column->callerless, stack->samples);
	}
}

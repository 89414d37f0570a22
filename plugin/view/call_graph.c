// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/call_graph.h>

void call_graph_deinit(struct call_graph *graph)
{
	vector_deinit(&graph->columns);
	table_deinit(&graph->stacks);
	vector_deinit(&graph->nodes);
	vector_deinit(&graph->sites);
	table_deinit(&graph->routines);
	string_pool_deinit(&graph->strings);
}

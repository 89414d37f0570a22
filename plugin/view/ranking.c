// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/ranking.h>

static int stack_order(const void *left, const void *right)
{
	const struct stack *a = *(const struct stack *const *)left,
			   *b = *(const struct stack *const *)right;

	return compare(b->weight, a->weight) ?: compare(b->samples, a->samples) ?: compare(a, b);
}

void rank_stacks(stack_vector *stacks, const struct call_graph *graph, u32 column)
{
	column_for_each(stack, graph, column)
		vector_push(stacks, stack);
	vector_sort(stacks, stack_order);
}

static int key_order(const void *left, const void *right)
{
	const struct rollup_key *a = left, *b = right;

	return first_of(compare(a->host, b->host), compare(a->address, b->address),
			strcmp(a->command ?: "", b->command ?: ""));
}

static int weight_order(const void *left, const void *right)
{
	const struct rollup_row *a = left, *b = right;

	return compare(b->self, a->self) ?: key_order(a, b);
}

void rank_hosts(rollup_table *hosts, const struct call_graph *graph, u32 column)
{
	column_for_each(stack, graph, column)
		rollup_add(hosts, (struct rollup_key){ .host = site_host(graph, stack->key.site) },
			   stack, stack_top(stack));
	vector_filter(hosts, host, host->self);
	vector_sort(hosts, weight_order);
}

void rank_threads(rollup_table *threads, const struct call_graph *graph, u32 column)
{
	column_for_each(stack, graph, column) {
		struct rollup_key key = { .command = stack->key.thread ? NULL : stack->key.command,
					  .thread = stack->key.thread };

		rollup_add(threads, key, stack, stack_top(stack));
	}
	vector_sort(threads, weight_order);
}

void rank_addresses(rollup_table *addresses, const struct call_graph *graph, u32 column, u32 host)
{
	column_for_each(stack, graph, column) {
		struct rollup_key key = { .address = graph->sites.items[stack->key.site].address };

		if (site_host(graph, stack->key.site) == host)
			rollup_add(addresses, key, stack, stack_top(stack));
	}
	vector_sort(addresses, key_order);
}

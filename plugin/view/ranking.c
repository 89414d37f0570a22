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

static int part_order(const struct rollup_key *a, const struct rollup_key *b)
{
	return first_of(compare(a->host, b->host), compare(a->routine, b->routine),
			a->file == b->file ? 0 : strcmp(a->file, b->file));
}

static int key_order(const void *left, const void *right)
{
	const struct rollup_key *a = left, *b = right;

	return part_order(a, b) ?: compare(a->line, b->line);
}

void rank_by_key(rollup_table *rows)
{
	vector_sort(rows, key_order);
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

static int samples_order(const void *left, const void *right)
{
	const struct rollup_row *a = left, *b = right;

	return compare(b->self_samples, a->self_samples) ?: key_order(a, b);
}

void rank_threads(rollup_table *threads, const struct call_graph *graph)
{
	table_for_each(stack, &graph->stacks)
		if (stack->key.thread)
			rollup_add(threads, (struct rollup_key){ .thread = stack->key.thread },
				   stack, stack_top(stack));
	vector_sort(threads, samples_order);
}

void rank_addresses(rollup_table *addresses, const struct call_graph *graph, u32 column, u32 host)
{
	column_for_each(stack, graph, column) {
		struct rollup_key key = { .address = graph->sites.items[stack->key.site].address };

		if (site_host(graph, stack->key.site) == host)
			rollup_add(addresses, key, stack, stack_top(stack));
	}
	rank_by_key(addresses);
}

void rank_lines(rollup_table *lines, const struct call_graph *graph, u32 column, const bool *wanted,
		bool by_host)
{
	column_for_each(stack, graph, column) {
		stack_for_each(at, graph, stack) {
			const struct site *site = &graph->sites.items[at.site];
			struct rollup_key key = { .file = site->file,
						  .line = site->line,
						  .host = by_host ? site_host(graph, at.site) : 0,
						  .routine = site->routine };

			if (wanted[by_host ? key.host : key.routine])
				rollup_add(lines, key, stack, at);
		}
	}
	rank_by_key(lines);
}

bool line_part_next(struct line_part *part, const rollup_table *lines)
{
	size_t first = part->items ? part->items + part->count - lines->items : 0, end = first;

	while (end < lines->count && !part_order(&lines->items[end].key, &lines->items[first].key))
		end++;
	if (end > first)
		*part = (struct line_part){ &lines->items[first], end - first };
	return end > first;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>
#include <profgen/view/cost_graph.h>

static const char no_file[] = "";

struct name_use {
	struct name_use_key {
		const char *name, *file;
	} key;
	u32 count;
};

struct cost_builder {
	struct cost_graph *costs;
	const struct call_graph *graph;
	u32 *function_of; /* for each routine */
	TABLE(struct name_use) names;
	VECTOR(u32) sites; /* of one stack, innermost first */
};

static void builder_deinit(struct cost_builder *builder)
{
	free(builder->function_of);
	table_deinit(&builder->names);
	vector_deinit(&builder->sites);
}

static const char *file_key(const char *file)
{
	return *file ? file : no_file;
}

static void add_functions(struct cost_builder *builder)
{
	const struct call_graph *graph = builder->graph;
	struct cost_graph *costs = builder->costs;

	table_for_each(routine, &graph->routines) {
		struct cost_function_key key = { routine->name, file_key(routine->file),
						 routine_object(graph, routine) };
		struct name_use_key name = { key.name, key.file };
		size_t known = costs->functions.count;
		struct cost_function *function = table_get(&costs->functions, &key);
		struct name_use *use = table_get(&builder->names, &name);

		if (costs->functions.count > known)
			function->namesakes = use->count++;
		function->address = function->address ?: routine->key.start;
		function->line = function->line ?: routine->line;
		builder->function_of[routine - graph->routines.items] =
			function - costs->functions.items;
	}
}

static struct cost_key key_at(const struct cost_builder *builder, u32 number)
{
	const struct site *site = &builder->graph->sites.items[number];

	return (struct cost_key){ .file = file_key(site->file),
				  .address = site->address - (site->is_return && site->address),
				  .function = builder->function_of[site->routine],
				  .line = site->line,
				  .callee = NO_CALLEE };
}

static void add_cost(struct cost_builder *builder, struct cost_key key, const struct stack *stack,
		     u64 weight)
{
	key.column = stack->key.column;

	struct cost *cost = table_get(&builder->costs->costs, &key);

	accumulate(&cost->samples, stack->samples);
	accumulate(&cost->weight, weight);
}

static void add_calls(struct cost_builder *builder, const struct stack *stack)
{
	struct cost_graph *costs = builder->costs;
	struct cost_function_key key = { stack->key.command, no_file, NULL };
	const struct cost_function *command = table_get(&costs->functions, &key);

	stack_for_each(at, builder->graph, stack)
		vector_push(&builder->sites, at.site);

	struct cost_key call = { .file = no_file, .function = command - costs->functions.items };

	while (builder->sites.count) {
		struct cost_key next =
			key_at(builder, builder->sites.items[--builder->sites.count]);
		struct cost_function *callee = &costs->functions.items[next.function];

		call.callee = next.function;
		add_cost(builder, call, stack,
			 counts_once(&callee->last_stack, stack) ? stack->weight : 0);
		call = next;
	}
}

int cost_place_order(const struct cost_key *a, const struct cost_key *b)
{
	int order = compare(a->function, b->function);

	if (!order && a->file != b->file)
		order = strcmp(a->file, b->file);
	if (!order)
		order = compare(a->line, b->line) ?: compare(a->address, b->address);
	return order ?: compare(a->callee, b->callee);
}

static int cost_order(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;

	return cost_place_order(&a->key, &b->key) ?: compare(a->key.column, b->key.column);
}

void cost_graph_init(struct cost_graph *costs, const struct call_graph *graph,
		     enum cost_detail detail)
{
	struct cost_builder builder __cleanup(builder_deinit) = {
		.costs = costs,
		.graph = graph,
		.function_of = memory_calloc(graph->routines.count, sizeof(*builder.function_of)),
	};

	*costs = (struct cost_graph){};
	add_functions(&builder);
	table_for_each(stack, &graph->stacks) {
		struct cost_key own = key_at(&builder, stack->key.site);

		if (detail == COST_LINES)
			own.address = 0;
		add_cost(&builder, own, stack, stack->weight);
		if (detail == COST_CALLS)
			add_calls(&builder, stack);
	}
	vector_sort_by(&costs->costs, key.function, cost_order);
}

void cost_graph_deinit(struct cost_graph *costs)
{
	table_deinit(&costs->functions);
	table_deinit(&costs->costs);
}

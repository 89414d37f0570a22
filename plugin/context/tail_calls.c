// SPDX-License-Identifier: GPL-2.0-only
#include "tail_calls.h"

#define MAX_CHAIN 1024

static void add_branch(struct tail_calls *tails, struct code *code, const struct raw_key *branch)
{
	const struct instruction *insn = code_at(code, branch->from);
	const struct function_range *from = function_index_find(tails->index, branch->from);
	const struct function_range *to = function_index_find(tails->index, branch->to);

	if (!insn || !from || !to)
		return;

	struct sampled_call_key key = { branch->from, branch->from, to->function };

	if (instruction_is_call(insn)) {
		table_get(&tails->calls, &key);
		return;
	}
	key.origin = from->function;
	if (insn->kind == INSN_JUMP ? from->function != to->function :
				      insn->kind == INSN_INDIRECT_JUMP && from != to)
		table_get(&tails->jumps, &key);
}

static int call_order(const void *left, const void *right)
{
	const struct sampled_call_key *a = left, *b = right;

	return first_of(compare(a->origin, b->origin), compare(a->address, b->address),
			compare(a->callee, b->callee));
}

void tail_calls_init(struct tail_calls *tails, const raw_contexts *contexts, struct code *code,
		     const struct function_index *index, u64 max_depth)
{
	raw_table branches __table = {};

	*tails = (struct tail_calls){ index, .max_depth = min(max_depth, (u64)MAX_CHAIN) };
	table_for_each(context, contexts)
		table_for_each(branch, &context->raw.branches)
			table_get(&branches, &branch->key);
	table_for_each(branch, &branches)
		add_branch(tails, code, &branch->key);
	table_sort(&tails->calls, call_order);
	table_sort(&tails->jumps, call_order);
}

void tail_calls_deinit(struct tail_calls *tails)
{
	table_deinit(&tails->calls);
	table_deinit(&tails->jumps);
	table_deinit(&tails->routes);
	vector_deinit(&tails->steps);
}

static unsigned int find_routes(struct tail_calls *tails, struct tail_route_key key, u64 depth,
				u64_vector *stack);

/* Counts the routes, up to 2, through the @calls of @origin. A single one is left on @stack. */
static unsigned int follow(struct tail_calls *tails, const sampled_calls *calls, u64 origin, u32 to,
			   u64 depth, u64_vector *stack)
{
	size_t start = stack->count;
	unsigned int routes = 0;

	for (size_t i = vector_bisect(calls, call, call->key.origin < origin);
	     i < calls->count && calls->items[i].key.origin == origin && routes < 2; i++) {
		const struct sampled_call_key *call = &calls->items[i].key;
		size_t before = stack->count;

		if (calls == &tails->jumps)
			vector_push(stack, call->address);

		/* Without a limit, one answer serves at every depth. */
		u64 reach = tails->max_depth < MAX_CHAIN ? tails->max_depth - depth : MAX_CHAIN;
		unsigned int found = find_routes(
			tails, (struct tail_route_key){ call->callee, to, reach }, depth, stack);

		routes += found;
		stack->count = found ? stack->count : before;
	}
	stack->count = routes == 1 ? stack->count : start;
	return min(routes, 2U);
}

/* A route that comes round to a function on it is no new route. */
static unsigned int find_routes(struct tail_calls *tails, struct tail_route_key key, u64 depth,
				u64_vector *stack)
{
	if (key.from == key.to)
		return 1;

	struct tail_route *route = table_get(&tails->routes, &key);
	size_t start = stack->count;

	if (route->open || (!route->known && depth == tails->max_depth))
		return 0;
	if (route->known) {
		for (size_t i = 0; i < route->length; i++)
			vector_push(stack, tails->steps.items[route->first + i]);
		return route->routes;
	}
	route->open = true;

	size_t row = route - tails->routes.items;
	unsigned int routes = follow(tails, &tails->jumps, key.from, key.to, depth + 1, stack);

	tails->routes.items[row] =
		(struct tail_route){ key, tails->steps.count, stack->count - start, routes,
				     .known = true };
	for (size_t i = start; i < stack->count; i++)
		vector_push(&tails->steps, stack->items[i]);
	return routes;
}

void tail_calls_bridge(struct tail_calls *tails, u64_vector *stack, u64 address)
{
	const struct function_range *to = stack->count && tails->jumps.count ?
						  function_index_find(tails->index, address) :
						  NULL;

	if (!to)
		return;

	struct sampled_call_key direct = { *vector_last(stack), *vector_last(stack), to->function };

	if (!table_find(&tails->calls, &direct))
		follow(tails, &tails->calls, direct.origin, to->function, 0, stack);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Every tie is broken as in LLVM, as the pre-inliner's result depends on it. */
#include <profgen/base/sort.h>

#include "call_order.h"

struct call {
	struct call_key {
		u32 caller, callee;
	} key;
	u64 weight;
	size_t rank; /* among the calls of its cycle */
	bool spans;  /* it is in the heaviest spanning tree of its cycle */
};

struct ordered_function {
	struct {
		const char *name;
	} key;
	size_t first_call, end_call, next_call;
	u32 visit, lowest; /* of Tarjan's search; 0 until visited */
	u32 cycle;	   /* the visit of its cycle's first node; 0 until that is complete */
	u32 group;	   /* of Kruskal's method */
	u32 callers;	   /* in the spanning tree, that are not yet listed */
	bool listed;
};

typedef VECTOR(u32) node_vector;

struct graph {
	TABLE(struct ordered_function) nodes; /* by name */
	TABLE(struct call) calls;	      /* by caller, then callee */
	node_vector open, path;
	u32 visits;
	string_vector *order;
};

static void graph_deinit(struct graph *graph)
{
	table_deinit(&graph->nodes);
	table_deinit(&graph->calls);
	vector_deinit(&graph->open);
	vector_deinit(&graph->path);
}

static struct ordered_function *node_named(struct graph *graph, const char *name)
{
	struct ordered_function wanted = { .key.name = name };

	return table_get(&graph->nodes, &wanted.key);
}

static int call_key_order(const void *left, const void *right)
{
	const struct call_key *a = left, *b = right;

	return compare(a->caller, b->caller) ?: compare(a->callee, b->callee);
}

static void add_call(struct graph *graph, const struct context *callee)
{
	struct call_key key = { node_named(graph, callee->parent->name) - graph->nodes.items,
				node_named(graph, callee->name) - graph->nodes.items };
	struct call *call = table_get(&graph->calls, &key);

	if (call && callee->instance && callee->parent->instance)
		accumulate(&call->weight, context_calls(callee));
}

static void build(struct graph *graph, const context_vector *contexts, u64 cold)
{
	context_for_each(context, contexts)
		if (!node_named(graph, (*context)->name))
			return;
	table_sort(&graph->nodes, string_order);
	context_for_each(context, contexts)
		if ((*context)->parent->parent)
			add_call(graph, *context);
	vector_filter(&graph->calls, call, !cold || call->weight > cold);
	vector_sort_by(&graph->calls, key.caller, call_key_order);
	for (size_t i = 0, at = 0; i < graph->nodes.count; i++) {
		struct ordered_function *node = &graph->nodes.items[i];

		node->group = i;
		node->first_call = node->next_call = at;
		while (at < graph->calls.count && graph->calls.items[at].key.caller == i)
			at++;
		node->end_call = at;
	}
}

static u32 group_of(struct ordered_function *nodes, u32 node)
{
	while (nodes[node].group != node)
		node = nodes[node].group = nodes[nodes[node].group].group;
	return node;
}

typedef VECTOR(struct call *) call_vector;

static int weight_order(const void *left, const void *right)
{
	const struct call *a = *(struct call *const *)left, *b = *(struct call *const *)right;

	return compare(b->weight, a->weight) ?: compare(a->rank, b->rank);
}

/* Sets @calls to those within the cycle, which is `open` from @first on; the heaviest first. */
static void span_cycle(struct graph *graph, size_t first, call_vector *calls)
{
	struct ordered_function *nodes = graph->nodes.items;

	for (size_t at = graph->open.count; at-- > first;) {
		const struct ordered_function *node = &nodes[graph->open.items[at]];

		for (size_t i = node->first_call; i < node->end_call; i++) {
			struct call *call = &graph->calls.items[i];

			call->rank = calls->count;
			if (nodes[call->key.callee].cycle == node->cycle)
				vector_push(calls, call);
		}
	}
	vector_sort(calls, weight_order);
	vector_for_each(call, calls) {
		u32 caller = group_of(nodes, (*call)->key.caller);
		u32 callee = group_of(nodes, (*call)->key.callee);

		nodes[callee].group = caller;
		(*call)->spans = caller != callee;
		nodes[(*call)->key.callee].callers += (*call)->spans;
	}
}

/* Lists the cycle backwards, as all of the order is made. */
static void list_cycle(struct graph *graph, size_t first)
{
	struct ordered_function *nodes = graph->nodes.items;
	call_vector calls __vector = {};
	node_vector queue __vector = {};

	span_cycle(graph, first, &calls);
	if (!vector_reserve(&queue, graph->open.count - first) || !queue.items)
		return;
	if (!calls.count) {
		vector_push(graph->order, nodes[graph->open.items[first]].key.name);
		return;
	}
	vector_for_each(call, &calls) {
		struct ordered_function *caller = &nodes[(*call)->key.caller];

		if (!caller->callers && !caller->listed)
			queue.items[queue.count++] = (*call)->key.caller;
		caller->listed = true;
	}
	vector_for_each(member, &queue) {
		for (size_t i = nodes[*member].first_call; i < nodes[*member].end_call; i++) {
			const struct call *call = &graph->calls.items[i];

			if (call->spans && !--nodes[call->key.callee].callers)
				queue.items[queue.count++] = call->key.callee;
		}
	}
	for (size_t i = queue.count; i--;)
		vector_push(graph->order, nodes[queue.items[i]].key.name);
}

static void enter(struct graph *graph, u32 number)
{
	struct ordered_function *node = &graph->nodes.items[number];

	node->visit = node->lowest = ++graph->visits;
	vector_push(&graph->open, number);
	vector_push(&graph->path, number);
}

static void leave(struct graph *graph)
{
	struct ordered_function *nodes = graph->nodes.items;
	u32 number = graph->path.items[--graph->path.count];
	size_t first = graph->open.count;

	if (nodes[number].lowest != nodes[number].visit)
		return;
	do
		nodes[graph->open.items[--first]].cycle = nodes[number].visit;
	while (graph->open.items[first] != number);

	list_cycle(graph, first);
	graph->open.count = first;
}

/* A call is looked at again once its callee has been searched. */
static void step(struct graph *graph)
{
	struct ordered_function *node = &graph->nodes.items[*vector_last(&graph->path)];

	if (node->next_call == node->end_call) {
		leave(graph);
		return;
	}

	u32 number = graph->calls.items[node->next_call].key.callee;
	const struct ordered_function *callee = &graph->nodes.items[number];

	if (!callee->visit) {
		enter(graph, number);
		return;
	}
	if (!callee->cycle)
		node->lowest = min(node->lowest, callee->lowest);
	node->next_call++;
}

void call_order(const context_vector *contexts, u64 cold, string_vector *order)
{
	string_vector backwards __vector = {};
	struct graph graph __cleanup(graph_deinit) = { .order = &backwards };

	build(&graph, contexts, cold);
	for (size_t i = 0; i < graph.nodes.count && !memory_ran_out(); i++) {
		if (!graph.nodes.items[i].visit)
			enter(&graph, i);
		while (graph.path.count && !memory_ran_out())
			step(&graph);
	}
	for (size_t i = backwards.count; i--;)
		vector_push(order, backwards.items[i]);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Every tie is broken as in LLVM, as the pre-inliner's result depends on it. */
#include <profgen/base/sort.h>

#include "call_order.h"

struct call {
	u32 caller, callee;
	u64 weight;
	size_t rank; /* among the calls of its cycle */
	bool spans;  /* it is in the heaviest spanning tree of its cycle */
};

struct ordered_function {
	const char *name;
	u32 function; /* its index in the tree */
	size_t first_call, end_call, next_call;
	u32 visit, lowest; /* of Tarjan's search; 0 until visited */
	u32 cycle;	   /* the visit of its cycle's first node; 0 until that is complete */
	u32 group;	   /* of Kruskal's method */
	u32 callers;	   /* in the spanning tree, that are not yet listed */
	bool listed;
};

typedef VECTOR(u32) node_vector;

struct graph {
	VECTOR(struct ordered_function) nodes; /* by name */
	VECTOR(struct call) calls;	       /* by caller, then callee */
	node_vector open, path;
	u32 visits;
	u64_vector *order;
};

static void graph_deinit(struct graph *graph)
{
	vector_deinit(&graph->nodes);
	vector_deinit(&graph->calls);
	vector_deinit(&graph->open);
	vector_deinit(&graph->path);
}

static int ends_order(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return compare(a->caller, b->caller) ?: compare(a->callee, b->callee);
}

/* @node_of gives the node of each function. Calls with the same ends are added up first. */
static void add_calls(struct graph *graph, const context_vector *contexts, const u32 *node_of,
		      u64 cold)
{
	size_t kept = 0;

	context_for_each(at, contexts) {
		const struct context *callee = *at, *caller = callee->parent;
		u64 weight = callee->instance && caller->instance ? context_calls(callee) : 0;

		if (caller->parent && (weight || !cold))
			vector_push(&graph->calls,
				    (struct call){ node_of[caller->function],
						   node_of[callee->function], .weight = weight });
	}
	vector_sort_by(&graph->calls, caller, ends_order);
	vector_for_each(call, &graph->calls) {
		if (kept && !ends_order(call, &graph->calls.items[kept - 1]))
			accumulate(&graph->calls.items[kept - 1].weight, call->weight);
		else
			graph->calls.items[kept++] = *call;
	}
	graph->calls.count = kept;
	vector_filter(&graph->calls, call, !cold || call->weight > cold);
}

static void build(struct graph *graph, const struct context_tree *tree, u64 cold)
{
	u32 *node_of __free = memory_calloc(tree->functions.count + 1, sizeof(*node_of));

	for (size_t i = 0; i < tree->functions.count; i++)
		vector_push(&graph->nodes, (struct ordered_function){ tree->functions.items[i].key,
								      .function = i });
	vector_sort(&graph->nodes, string_order);
	for (size_t i = 0; i < graph->nodes.count; i++)
		node_of[graph->nodes.items[i].function] = i;
	add_calls(graph, &tree->all, node_of, cold);
	for (size_t i = 0, at = 0; i < graph->nodes.count; i++) {
		struct ordered_function *node = &graph->nodes.items[i];

		node->group = i;
		node->first_call = node->next_call = at;
		while (at < graph->calls.count && graph->calls.items[at].caller == i)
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
			if (nodes[call->callee].cycle == node->cycle)
				vector_push(calls, call);
		}
	}
	vector_sort(calls, weight_order);
	vector_for_each(call, calls) {
		u32 caller = group_of(nodes, (*call)->caller);
		u32 callee = group_of(nodes, (*call)->callee);

		nodes[callee].group = caller;
		(*call)->spans = caller != callee;
		nodes[(*call)->callee].callers += (*call)->spans;
	}
}

/* Appends the cycle with its callees first. call_order() reverses the whole list at the end. */
static void list_cycle(struct graph *graph, size_t first)
{
	struct ordered_function *nodes = graph->nodes.items;
	call_vector calls __vector = {};
	node_vector queue __vector = {};

	span_cycle(graph, first, &calls);
	if (!calls.count) {
		vector_push(graph->order, nodes[graph->open.items[first]].function);
		return;
	}
	vector_for_each(call, &calls) {
		struct ordered_function *caller = &nodes[(*call)->caller];

		if (!caller->callers && !caller->listed)
			vector_push(&queue, (*call)->caller);
		caller->listed = true;
	}
	for (size_t at = 0; at < queue.count; at++) {
		const struct ordered_function *member = &nodes[queue.items[at]];

		for (size_t i = member->first_call; i < member->end_call; i++) {
			const struct call *call = &graph->calls.items[i];

			if (call->spans && !--nodes[call->callee].callers)
				vector_push(&queue, call->callee);
		}
	}
	for (size_t i = queue.count; i--;)
		vector_push(graph->order, nodes[queue.items[i]].function);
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

	u32 number = graph->calls.items[node->next_call].callee;
	const struct ordered_function *callee = &graph->nodes.items[number];

	if (!callee->visit) {
		enter(graph, number);
		return;
	}
	if (!callee->cycle)
		node->lowest = min(node->lowest, callee->lowest);
	node->next_call++;
}

void call_order(const struct context_tree *tree, u64 cold, u64_vector *order)
{
	u64_vector backwards __vector = {};
	struct graph graph __cleanup(graph_deinit) = { .order = &backwards };

	build(&graph, tree, cold);
	for (size_t i = 0; i < graph.nodes.count; i++) {
		if (!graph.nodes.items[i].visit)
			enter(&graph, i);
		while (graph.path.count)
			step(&graph);
	}
	for (size_t i = backwards.count; i--;)
		vector_push(order, backwards.items[i]);
}

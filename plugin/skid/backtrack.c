// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/sort.h>

#include "backtrack.h"

/* The likeliest are kept. This bounds the work for each sampled address. */
#define MAX_TRACES 32
#define MAX_ARRIVALS 256
#define LEAST_CHANCE 1e-4
/* Lets a block without samples have a small share. */
#define LEAST_DENSITY 0.02

static void add_arrival(struct backtrack *backtrack, u32 from, u32 to, double chance,
			bool fell_through)
{
	vector_push(&backtrack->arrivals,
		    (struct arrival){ from, to, (float)chance, fell_through });
}

/* As block_callee(), but anywhere in the first block will do, as for Go's runtime.duffzero. */
static u32 entered_by(const struct flow_graph *graph, const struct block *block)
{
	u64 address = block_callee_address(block);
	u32 target = address == NO_ADDRESS ? NO_BLOCK : flow_graph_block_at(graph, address);

	return target == NO_BLOCK ? NO_FUNCTION :
				    flow_graph_function_starting(
					    graph, graph->blocks.items[target].first->address);
}

struct callee {
	u32 callers, return_count;
	u32 returns[4];
};

static void add_calls(struct backtrack *backtrack)
{
	const struct flow_graph *graph = &backtrack->graph;
	struct callee *callees __free = memory_calloc(graph->functions.count + 1, sizeof(*callees));

	vector_for_each(block, &graph->blocks) {
		struct callee *own = &callees[block->function];
		u32 index = block - graph->blocks.items, callee = entered_by(graph, block);

		if (block_last(block)->kind == INSN_RETURN &&
		    own->return_count < ARRAY_SIZE(own->returns))
			own->returns[own->return_count++] = index;
		if (callee == NO_FUNCTION)
			continue;
		callees[callee].callers++;
		add_arrival(backtrack, index, graph->functions.items[callee].entry, 1, false);
	}
	vector_for_each(edge, &graph->edges) {
		const struct block *from = &graph->blocks.items[edge->from];
		u32 callee =
			block_last(from)->kind == INSN_CALL ? entered_by(graph, from) : NO_FUNCTION;

		for (u32 i = 0; callee != NO_FUNCTION && i < callees[callee].return_count; i++)
			add_arrival(backtrack, callees[callee].returns[i], edge->to,
				    1.0 / callees[callee].callers, false);
	}
}

/* A block's samples for each instruction stand in for how often it ran. */
static void add_edges(struct backtrack *backtrack, const struct sampled_address *sampled,
		      size_t count)
{
	const struct flow_graph *graph = &backtrack->graph;
	double *density __free = memory_calloc(graph->blocks.count + 1, sizeof(*density));
	double *onward __free = memory_calloc(graph->blocks.count + 1, sizeof(*onward));

	for (size_t i = 0, block = NO_BLOCK; i < count; i++) {
		if (!i || sampled[i].address != sampled[i - 1].address)
			block = flow_graph_block_at(graph, sampled[i].address);
		if (block != NO_BLOCK)
			density[block] +=
				(double)sampled[i].samples / graph->blocks.items[block].count;
	}
	vector_for_each(edge, &graph->edges)
		onward[edge->from] += density[edge->to] + LEAST_DENSITY;
	vector_for_each(edge, &graph->edges) {
		double chance = (density[edge->to] + LEAST_DENSITY) / onward[edge->from];

		if (backtrack->mode == BACKTRACK_SHARES)
			chance *= density[edge->from] + LEAST_DENSITY;
		else if (instruction_is_call(block_last(&graph->blocks.items[edge->from])))
			continue;
		else if (edge->kind != EDGE_INDIRECT)
			/* Misses say little of which way a branch usually goes. */
			chance = 1.0 / graph->blocks.items[edge->from].out_count;
		add_arrival(backtrack, edge->from, edge->to, chance,
			    edge->kind == EDGE_FALL_THROUGH);
	}
}

static int arrival_order(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return first_of(compare(a->to, b->to), compare(b->chance, a->chance),
			compare(a->from, b->from), compare(a->fell_through, b->fell_through));
}

void backtrack_init(struct backtrack *backtrack, enum backtrack_mode mode, struct code *code,
		    const struct sampled_address *sampled, size_t count)
{
	u64_vector addresses __vector = {};

	*backtrack = (struct backtrack){ .mode = mode };
	for (size_t i = 0; i < count; i++)
		if (!i || sampled[i].address != sampled[i - 1].address)
			vector_push(&addresses, sampled[i].address);
	flow_graph_init(&backtrack->graph, code, &addresses, NULL);
	add_edges(backtrack, sampled, count);
	if (mode == BACKTRACK_LIKELIHOODS)
		add_calls(backtrack);
	vector_sort_by(&backtrack->arrivals, to, arrival_order);
}

void backtrack_deinit(struct backtrack *backtrack)
{
	flow_graph_deinit(&backtrack->graph);
	vector_deinit(&backtrack->arrivals);
	vector_deinit(&backtrack->traces);
	vector_deinit(&backtrack->scratch);
}

void backtrack_start(struct backtrack *backtrack, u64 address)
{
	u32 number = flow_graph_block_at(&backtrack->graph, address);

	backtrack->traces.count = 0;
	if (number == NO_BLOCK)
		return;

	const struct block *block = &backtrack->graph.blocks.items[number];
	const struct {
		const struct instruction *items;
		size_t count;
	} body = { block->first, block->count };
	size_t index = vector_bisect(&body, insn, insn->address < address);

	if (index < body.count && body.items[index].address == address)
		vector_push(&backtrack->traces,
			    (struct trace){ .block = number, .index = index, .chance = 1 });
}

static void leave_trace(struct backtrack *backtrack, struct trace trace)
{
	if (trace.index && trace_instruction(backtrack, &trace)[-1].kind == INSN_PREFIX)
		trace.index--;
	vector_push(&backtrack->traces, trace);
}

/* Takes @trace back through @arrival. False if control cannot have come that way. */
static bool arrive(const struct backtrack *backtrack, const struct trace *trace,
		   const struct arrival *arrival, double whole, struct trace *earlier)
{
	const struct block *from = &backtrack->graph.blocks.items[arrival->from];

	*earlier = *trace;
	earlier->block = arrival->from;
	earlier->index = from->count - 1;
	earlier->chance *= arrival->chance / whole;
	earlier->fell_through = arrival->fell_through;
	if (backtrack->mode == BACKTRACK_SHARES)
		return true;
	if (block_last(from)->kind == INSN_RETURN) {
		earlier->resumes = trace->block;
		earlier->return_chance = arrival->chance;
	} else if (block_last(from)->kind == INSN_CALL && trace->resumes) {
		/* Seen from before the call, the return to this very site is certain. */
		if (arrival->from + 1 != trace->resumes)
			return false;
		earlier->chance /= trace->return_chance;
		earlier->resumes = 0;
	}
	return earlier->chance >= LEAST_CHANCE;
}

static void step_one(struct backtrack *backtrack, const struct trace *trace)
{
	struct trace earlier = *trace;

	if (trace->index) {
		earlier.index--;
		earlier.fell_through = false;
		leave_trace(backtrack, earlier);
		return;
	}

	const struct arrival *arrivals = backtrack->arrivals.items;
	size_t first = vector_bisect(&backtrack->arrivals, arrival, arrival->to < trace->block);
	size_t end = min(vector_bisect(&backtrack->arrivals, arrival, arrival->to <= trace->block),
			 first + MAX_ARRIVALS);
	bool shares = backtrack->mode == BACKTRACK_SHARES;
	double whole = !shares;

	if (first == end && shares)
		vector_push(&backtrack->traces, *trace);
	for (size_t i = first; shares && i < end; i++)
		whole += arrivals[i].chance;
	for (size_t i = first; i < end; i++)
		if (arrive(backtrack, trace, &arrivals[i], whole, &earlier))
			leave_trace(backtrack, earlier);
}

static int position_order(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;

	return first_of(compare(a->block, b->block), compare(a->index, b->index),
			compare(a->resumes, b->resumes), compare(a->fell_through, b->fell_through));
}

static int chance_order(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;

	return compare(b->chance, a->chance) ?: position_order(a, b);
}

static void merge_traces(struct backtrack *backtrack)
{
	struct trace *traces = backtrack->traces.items;
	size_t kept = 0;

	vector_sort(&backtrack->traces, position_order);
	vector_for_each(trace, &backtrack->traces) {
		if (kept && !position_order(&traces[kept - 1], trace))
			traces[kept - 1].chance += trace->chance;
		else
			traces[kept++] = *trace;
	}
	backtrack->traces.count = kept;
	if (kept > MAX_TRACES) {
		vector_sort(&backtrack->traces, chance_order);
		backtrack->traces.count = MAX_TRACES;
	}
}

void backtrack_step(struct backtrack *backtrack)
{
	typeof(backtrack->traces) earlier = backtrack->traces;
	bool forked = false;

	backtrack->traces = backtrack->scratch;
	backtrack->traces.count = 0;
	backtrack->scratch = earlier;
	vector_for_each(trace, &earlier) {
		forked |= !trace->index;
		step_one(backtrack, trace);
	}
	if (forked)
		merge_traces(backtrack);
}

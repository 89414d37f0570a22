// SPDX-License-Identifier: GPL-2.0-only
#include "call_counts.h"

/* A function with more indirect calls than this says too little about which of them it was. */
#define MAX_CANDIDATES 8

/* A function, as a callee and as a caller. */
struct function_calls {
	double direct;			/* the runs of the blocks that call it */
	double unknown;			/* the entries that no caller accounts for yet */
	double in_links;		/* the weight of the links into it */
	u32 candidates[MAX_CANDIDATES]; /* its blocks that end in an indirect call or tail call */
	u32 candidate_count;
};

struct call_link {
	u32 site, callee;
	double weight;
};

struct direct_call {
	struct direct_key {
		u32 caller, callee;
	} key;
};

struct estimator {
	const struct flow_graph *graph;
	const struct flow_counts *counts;
	const chain_call_table *chains;
	call_count_vector *calls;
	struct function_calls *functions;
	TABLE(struct direct_call) direct_calls;
	VECTOR(struct call_link) links;
};

static void add_direct_call(struct estimator *estimator, u32 site)
{
	const struct block *block = &estimator->graph->blocks.items[site];
	const struct instruction *last = block_last(block);
	struct call_count call = { last->address, instruction_target(last),
				   estimator->counts->exits[site] };
	struct direct_key key = { block->function,
				  flow_graph_function_starting(estimator->graph, call.to) };

	if (last->kind == INSN_CALL)
		call.count = estimator->counts->runs[site];
	if (key.callee != NO_FUNCTION) {
		estimator->functions[key.callee].direct += call.count;
		table_get(&estimator->direct_calls, &key);
	}
	vector_push(estimator->calls, call);
}

static void add_direct_calls(struct estimator *estimator)
{
	const struct flow_graph *graph = estimator->graph;
	const double *entries = estimator->counts->entries;

	for (u32 i = 0; i < graph->blocks.count; i++) {
		const struct block *block = &graph->blocks.items[i];
		struct function_calls *caller = &estimator->functions[block->function];

		if (block_calls_directly(block))
			add_direct_call(estimator, i);
		if (block_calls_indirectly(block) && caller->candidate_count++ < MAX_CANDIDATES)
			caller->candidates[caller->candidate_count - 1] = i;
	}
	vector_for_each(call, estimator->calls) {
		u32 callee = flow_graph_function_starting(graph, call->to);

		if (callee != NO_FUNCTION && estimator->functions[callee].direct > entries[callee])
			call->count *= entries[callee] / estimator->functions[callee].direct;
	}
	for (u32 i = 0; i < graph->functions.count; i++)
		estimator->functions[i].unknown =
			max(entries[i] - estimator->functions[i].direct, 0.0);
}

static void add_link(struct estimator *estimator, u32 site, u32 callee, double weight)
{
	estimator->functions[callee].in_links += weight;
	if (weight > 0)
		vector_push(&estimator->links, (struct call_link){ site, callee, weight });
}

static bool has_direct_call(const struct estimator *estimator, u32 caller, u32 callee)
{
	return table_find(&estimator->direct_calls, &((struct direct_key){ caller, callee }));
}

/* The chain skipped @caller. Unless it calls the callee directly, its indirect calls share it. */
static void link_through(struct estimator *estimator, u32 caller, const struct chain_call *call)
{
	const struct function_calls *missing = &estimator->functions[caller];
	u32 count = missing->candidate_count <= MAX_CANDIDATES ? missing->candidate_count : 0;
	const double *runs = estimator->counts->runs;
	double total = 0;

	if (has_direct_call(estimator, caller, call->key.callee))
		return;
	for (u32 i = 0; i < count; i++)
		total += runs[missing->candidates[i]];
	for (u32 i = 0; i < count && total > 0; i++)
		add_link(estimator, missing->candidates[i], call->key.callee,
			 (double)call->weight * runs[missing->candidates[i]] / total);
}

/* Counts the other callees of the same site that could have made @call, as far as 2. */
static u32 find_skipped(const struct estimator *estimator, const struct chain_call *call,
			u32 *skipped)
{
	u32 count = 0;

	vector_for_each_match(other, estimator->chains, compare(other->key.site, call->key.site)) {
		u32 callee = other->key.callee;

		if (other->key.may_skip || callee == call->key.callee ||
		    !(estimator->functions[callee].candidate_count ||
		      has_direct_call(estimator, callee, call->key.callee)))
			continue;
		*skipped = callee;
		if (++count == 2)
			break;
	}
	return count;
}

/*
 * A chain lacks a function that made a tail call, and by frame pointers also the caller of a leaf
 * without a frame. So beneath a direct call of another function, that one did the calling.
 */
static void explain(struct estimator *estimator, const struct chain_call *call)
{
	const struct block *site = &estimator->graph->blocks.items[call->key.site];
	u32 missing = block_callee(estimator->graph, site);

	if (block_calls_indirectly(site)) {
		u32 count = call->key.may_skip ? find_skipped(estimator, call, &missing) : 0;

		if (!count)
			add_link(estimator, call->key.site, call->key.callee, (double)call->weight);
		if (count != 1)
			return;
	}
	if (missing != NO_FUNCTION && missing != call->key.callee)
		link_through(estimator, missing, call);
}

static void link_by_samples(struct estimator *estimator, const call_count_vector *indirect)
{
	const struct flow_graph *graph = estimator->graph;

	vector_for_each(call, indirect) {
		u32 site = flow_graph_block_at(graph, call->from);
		u32 callee = flow_graph_function_starting(graph, call->to);

		if (site != NO_BLOCK && callee != NO_FUNCTION)
			add_link(estimator, site, callee, call->count);
	}
}

/* Chains measure time, so links only share out each callee's entries among its callers. */
static void add_indirect_calls(struct estimator *estimator)
{
	const struct flow_graph *graph = estimator->graph;
	double *claimed __free = memory_calloc(graph->blocks.count + 1, sizeof(*claimed));

	vector_for_each(link, &estimator->links) {
		const struct function_calls *callee = &estimator->functions[link->callee];

		link->weight *= callee->unknown / callee->in_links;
		claimed[link->site] += link->weight;
	}
	vector_for_each(link, &estimator->links) {
		double runs = estimator->counts->runs[link->site];
		struct call_count call = { block_last(&graph->blocks.items[link->site])->address,
					   flow_graph_entry_address(graph, link->callee),
					   link->weight };

		if (claimed[link->site] > runs)
			call.count *= runs / claimed[link->site];
		estimator->functions[link->callee].unknown -= call.count;
		vector_push(estimator->calls, call);
	}
}

void call_counts_estimate(call_count_vector *calls, const struct flow_graph *graph,
			  const struct flow_counts *counts, const chain_call_table *chains,
			  const call_count_vector *indirect)
{
	struct function_calls *functions __free =
		memory_calloc(graph->functions.count + 1, sizeof(*functions));
	struct estimator estimator = { graph, counts, chains, calls, .functions = functions };

	add_direct_calls(&estimator);
	table_for_each(call, chains)
		if (call->key.site != NO_BLOCK)
			explain(&estimator, call);
	link_by_samples(&estimator, indirect);
	add_indirect_calls(&estimator);
	for (u32 i = 0; i < graph->functions.count; i++)
		vector_push(calls, (struct call_count){ EXTERNAL_ADDRESS,
							flow_graph_entry_address(graph, i),
							max(functions[i].unknown, 0.0) });
	table_deinit(&estimator.direct_calls);
	vector_deinit(&estimator.links);
}

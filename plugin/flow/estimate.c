// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/flow/estimate.h>

#include "call_counts.h"
#include "call_weights.h"
#include "halves.h"
#include "unsampled_callees.h"

/* How far a timer's samples can be trusted depends on the counts, so the two settle together. */
#define TIMED_PASSES 5
#define COUNTED_PASSES 2
/* If this many sampled instructions are all branches, the event samples only branches. */
#define ENOUGH_BRANCHES 10
#define ENOUGH_SAMPLES 1000

/* From the hits of one kind. */
struct estimate {
	bool timed, on_branches;
	struct raw_profile sampled; /* a range for each instruction with samples */
	const struct flow_graph *graph;
	const chain_call_table *chains;
	const unsampled_callee_table *unsampled;
	u64_vector samples; /* of each instruction of each block */
	u64_vector starts;  /* of each block among those */
	u8 *timings;	    /* by instruction too, if `timed` */
	struct flow_counts counts;
};

static void estimate_deinit(struct estimate *estimate)
{
	raw_profile_deinit(&estimate->sampled);
	vector_deinit(&estimate->samples);
	vector_deinit(&estimate->starts);
	free(estimate->timings);
	flow_counts_deinit(&estimate->counts);
}

static void find_samples(struct estimate *estimate, const struct profiled_binary *profiled,
			 struct account *account)
{
	struct object_counts part = *profiled->own;
	struct profiled_binary of_part = *profiled;

	of_part.own = &part;
	if (estimate->timed) {
		part.hits.count = part.timed_hits;
	} else {
		if (part.timed_hits)
			part.hits.items += part.timed_hits;
		part.hits.count -= part.timed_hits;
		part.hits_elsewhere = 0;
	}
	raw_profile_from_ips(&estimate->sampled, &of_part, 1, account);
}

static void find_blocks(struct flow_graph *graph, struct code *code, const struct estimate *timed,
			const struct estimate *counted)
{
	u64_vector addresses __vector = {};

	table_for_each(range, &timed->sampled.ranges)
		vector_push(&addresses, range->key.from);
	table_for_each(range, &counted->sampled.ranges)
		vector_push(&addresses, range->key.from);
	flow_graph_init(graph, code, &addresses, NULL);
}

/* Spreads the ranges, which are sorted as the blocks are, over all the instructions. */
static void place_samples(struct estimate *estimate)
{
	const raw_table *sampled = &estimate->sampled.ranges;
	size_t next = 0;

	vector_for_each(block, &estimate->graph->blocks) {
		vector_push(&estimate->starts, (u64)estimate->samples.count);
		for (const struct instruction *insn = block->first; insn <= block_last(block);
		     insn++) {
			bool hit = next < sampled->count &&
				   sampled->items[next].key.from <= insn->address;
			u64 samples = hit ? sampled->items[next++].count : 0;

			vector_push(&estimate->samples, block->padding ? 0 : samples);
		}
	}
}

static void account_for_padding(const struct flow_graph *graph, struct code *code,
				const struct profiled_binary *profiled, struct account *account)
{
	u64 samples = 0;

	vector_for_each(hit, &profiled->own->hits) {
		u64 address = profiled_address(profiled, hit->ip);
		u32 block = flow_graph_block_at(graph, address);

		if (block != NO_BLOCK && graph->blocks.items[block].padding &&
		    code_at(code, address))
			accumulate(&samples, hit->samples);
	}
	account_drop(account, samples, "in padding that no code leads to");
}

/* Before 6.13, perf calls all that Arm's SPE sampled instructions, though it took only branches. */
static bool is_all_on_branches(const struct estimate *estimate, struct code *code)
{
	const raw_table *ranges = &estimate->sampled.ranges;
	u64 samples = 0;

	table_for_each(range, ranges) {
		if (!instruction_is_branch(code_at(code, range->key.from)))
			return false;
		accumulate(&samples, range->count);
	}
	return ranges->count >= ENOUGH_BRANCHES || (ranges->count > 1 && samples >= ENOUGH_SAMPLES);
}

/* @all_samples is by instruction, and the block is expected to have had @runs. */
static void weigh_block(const struct estimate *estimate, struct flow_weights *weights, u32 index,
			const u64 *all_samples, double runs)
{
	const struct block *block = &estimate->graph->blocks.items[index];
	size_t start = estimate->starts.items[index];
	const u64 *samples = &all_samples[start];
	const struct unsampled_callee *callee =
		table_find(estimate->unsampled, &(u64){ block_callee_address(block) });
	struct block_weight *weight = &weights->blocks[index];

	*weight = estimate->timed ?
			  block_weight_of_time(block, samples, &estimate->timings[start], runs) :
			  block_weight_of_instructions(block, samples);
	if (estimate->on_branches)
		weight->cost = block_cost_by_branches(block);
	else if (callee && !weight->samples)
		weight->cost += block_cost_of_unsampled(callee->length, runs);
	if (estimate->timed && runs > 0)
		flow_weights_favour_fall_through(weights, estimate->graph, index, runs);
}

/* The first pass takes each function alone. Later ones use its counts, callers and callees. */
static void count_blocks(struct estimate *estimate)
{
	const struct flow_graph *graph = estimate->graph;
	struct flow_weights weights __cleanup(flow_weights_deinit);
	int passes = estimate->timed ? TIMED_PASSES : COUNTED_PASSES;

	flow_weights_init(&weights, graph);
	for (int pass = 0; pass < passes; pass++) {
		for (u32 i = 0; i < graph->blocks.count; i++)
			weigh_block(estimate, &weights, i, estimate->samples.items,
				    pass ? estimate->counts.runs[i] : 0);
		if (pass)
			call_weights_add(weights.blocks, graph, &estimate->counts,
					 estimate->chains);
		flow_counts_deinit(&estimate->counts);
		block_counts_solve(&estimate->counts, graph, &weights);
	}
}

/* The whole estimate gives the expected runs of a half, so one pass is enough. */
static void weigh_half(void *argument, bool second, struct flow_weights *weights)
{
	const struct estimate *whole = argument;
	u64 *samples __free = memory_calloc(whole->samples.count + 1, sizeof(*samples));

	for (size_t i = 0; i < whole->samples.count; i++) {
		u64 first = halves_deal(whole->samples.items[i], i);

		samples[i] = second ? whole->samples.items[i] - first : first;
	}
	for (u32 i = 0; i < whole->graph->blocks.count; i++)
		weigh_block(whole, weights, i, samples, whole->counts.runs[i] / 2);
}

static void add_counts(struct flow_counts *sum, const struct estimate *estimate)
{
	const struct flow_graph *graph = estimate->graph;
	const u64 *samples = estimate->samples.items;

	flow_counts_add(sum, &estimate->counts, graph, ESTIMATE_SCALE);
	/* A block with a sample did run, however long the path that shares it. */
	for (size_t i = 0; i < graph->blocks.count; i++)
		for (const u64 *end = samples + graph->blocks.items[i].count; samples < end;
		     samples++)
			sum->runs[i] = fmax(sum->runs[i], *samples > 0);
}

static void add_with_calls(struct weighted_graph *graph, const struct estimate *estimate)
{
	struct flow_counts counts __cleanup(flow_counts_deinit);
	call_count_vector calls __vector = {};

	flow_counts_init(&counts, &graph->flow);
	add_counts(&counts, estimate);
	call_counts_estimate(&calls, &graph->flow, &counts, estimate->chains,
			     &(call_count_vector){});
	if (!estimate->on_branches)
		unsampled_callees_limit(estimate->unsampled, &calls, ESTIMATE_SCALE);
	flow_counts_add(&graph->counts, &counts, &graph->flow, 1);
	vector_for_each(call, &calls)
		vector_push(&graph->calls, *call);
}

static void add_estimate(struct weighted_graph *graph, struct estimate *estimate, struct code *code)
{
	if (!estimate->sampled.ranges.count)
		return;
	place_samples(estimate);
	estimate->on_branches = !estimate->timed && is_all_on_branches(estimate, code);
	if (estimate->timed) {
		estimate->timings = memory_malloc(estimate->samples.count + 1);
		timings_find(estimate->timings, &estimate->starts, &graph->flow, code);
	}
	count_blocks(estimate);
	add_with_calls(graph, estimate);
	graph->disagreement =
		fmax(graph->disagreement, halves_disagreement(&graph->flow, weigh_half, estimate));
}

struct error *weighted_graph_estimate(struct weighted_graph *graph,
				      const struct profiled_binary *profiled,
				      struct account *account)
{
	chain_call_table chains __table = {};
	unsampled_callee_table unsampled __table = {};
	struct estimate counted __cleanup(estimate_deinit) = { .graph = &graph->flow,
							       .chains = &chains,
							       .unsampled = &unsampled };
	struct estimate timed __cleanup(estimate_deinit) = counted;
	struct code *code;

	timed.timed = true;
	find_samples(&timed, profiled, account);
	find_samples(&counted, profiled, account);

	struct error *err = binary_code(profiled->binary, &code);

	if (err)
		return err;
	find_blocks(&graph->flow, code, &timed, &counted);
	flow_counts_init(&graph->counts, &graph->flow);
	account_for_padding(&graph->flow, code, profiled, account);
	chain_calls_find(&chains, &graph->flow, profiled);
	unsampled_callees_find(&unsampled, &graph->flow, code);
	graph->by_timer = !counted.sampled.ranges.count;
	add_estimate(graph, &timed, code);
	add_estimate(graph, &counted, code);
	return NULL;
}

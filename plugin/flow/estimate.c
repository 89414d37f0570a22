// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/flow/estimate.h>

#include "call_counts.h"
#include "call_weights.h"

struct estimate {
	bool timed;
	struct raw_profile sampled; /* a range for each instruction with samples */
	struct flow_graph graph;
	u64_vector samples; /* of each instruction of each block */
	struct block_counts counts;
	call_count_vector calls;
};

static void estimate_deinit(struct estimate *estimate)
{
	raw_profile_deinit(&estimate->sampled);
	flow_graph_deinit(&estimate->graph);
	vector_deinit(&estimate->samples);
	block_counts_deinit(&estimate->counts);
	vector_deinit(&estimate->calls);
}

static struct error *find_blocks(struct estimate *estimate, struct binary *binary)
{
	u64_vector addresses __vector = {};
	struct code *code;
	struct error *err = binary_code(binary, &code);

	table_for_each(range, &estimate->sampled.ranges)
		vector_push(&addresses, range->key.from);
	if (!err)
		flow_graph_init(&estimate->graph, code, &addresses);
	return err;
}

/* Spreads the ranges, which are sorted as the blocks are, over all the instructions. */
static void place_samples(struct estimate *estimate)
{
	const raw_table *sampled = &estimate->sampled.ranges;
	size_t next = 0;

	vector_for_each(block, &estimate->graph.blocks) {
		for (const struct instruction *insn = block->first; insn <= block_last(block);
		     insn++) {
			bool hit = next < sampled->count &&
				   sampled->items[next].key.from <= insn->address;
			u64 samples = hit ? sampled->items[next++].count : 0;

			vector_push(&estimate->samples, block->padding ? 0 : samples);
		}
	}
}

static struct error *account_for_padding(const struct flow_graph *graph,
					 const struct profiled_binary *profiled,
					 struct account *account)
{
	struct code *code;
	struct error *err = binary_code(profiled->binary, &code);
	u64 samples = 0;

	if (err)
		return err;
	vector_for_each(hit, &profiled->own->hits) {
		u64 address = profiled_address(profiled, hit->ip);
		u32 block = flow_graph_block_at(graph, address);

		if (block != NO_BLOCK && graph->blocks.items[block].padding &&
		    code_at(code, address))
			accumulate(&samples, hit->samples);
	}
	account_drop(account, samples, "in padding that no code leads to");
	return NULL;
}

/* @expected has the runs of each block, or is NULL. */
static void weigh_blocks(const struct estimate *estimate, const double *expected,
			 struct block_weight *weights)
{
	const u64 *samples = estimate->samples.items;

	for (size_t i = 0; i < estimate->graph.blocks.count; i++) {
		const struct block *block = &estimate->graph.blocks.items[i];

		weights[i] = estimate->timed ? block_weight_of_time(block, samples,
								    expected ? expected[i] : 0) :
					       block_weight_of_instructions(block, samples);
		samples += block->count;
	}
}

/* Once for each function alone, and again in the light of that and of its callers and callees. */
static void count_blocks(struct estimate *estimate)
{
	const struct flow_graph *graph = &estimate->graph;
	struct block_weight *weights __free =
		memory_calloc(graph->blocks.count + 1, sizeof(*weights));
	struct block_counts first __cleanup(block_counts_deinit) = {};

	if (memory_ran_out())
		return;

	weigh_blocks(estimate, NULL, weights);
	block_counts_init(&first, graph, weights);
	if (memory_ran_out())
		return;
	weigh_blocks(estimate, first.runs, weights);
	call_weights_add(weights, graph, &first);
	block_counts_init(&estimate->counts, graph, weights);
}

static u64 to_count(double estimate)
{
	double scaled = round(estimate * ESTIMATE_SCALE);

	return scaled < 0x1p64 ? (u64)scaled : UINT64_MAX;
}

static void fill(struct raw_profile *raw, const struct estimate *estimate, u64 weight)
{
	const u64 *samples = estimate->samples.items;

	for (size_t i = 0; i < estimate->graph.blocks.count; i++) {
		const struct block *block = &estimate->graph.blocks.items[i];
		u64 count = to_count(estimate->counts.runs[i]);

		/* A block with a sample did run, however long the path that shares it. */
		for (const u64 *end = samples + block->count; samples < end; samples++)
			count = count ?: *samples > 0;
		if (count)
			raw_table_add(&raw->ranges, block->first->address,
				      block_last(block)->address,
				      saturating_multiply(count, weight));
	}
	vector_for_each(call, &estimate->calls) {
		u64 count = saturating_multiply(to_count(call->count), weight);

		if (count)
			raw_table_add(&raw->branches, call->from, call->to, count);
	}
}

static struct error *add_estimate(struct raw_profile *raw, const struct profiled_binary *profiled,
				  bool timed, u64 weight, struct account *account)
{
	struct estimate estimate __cleanup(estimate_deinit) = { .timed = timed };
	struct error *err;

	if ((err = raw_profile_from_ips(&estimate.sampled, profiled, 1, account)) ||
	    (err = find_blocks(&estimate, profiled->binary)) ||
	    (err = account_for_padding(&estimate.graph, profiled, account)))
		return err;
	place_samples(&estimate);
	count_blocks(&estimate);
	if (memory_ran_out())
		return &error_no_memory;
	call_counts_estimate(&estimate.calls, &estimate.graph, &estimate.counts, profiled);
	fill(raw, &estimate, weight);
	if (estimate.counts.unbalanced)
		account_note(account,
			     "%zu function%s too tangled to balance, and got block averages",
			     estimate.counts.unbalanced,
			     estimate.counts.unbalanced == 1 ? " was" : "s were");
	return NULL;
}

struct error *estimate_raw_profile(struct raw_profile *raw, const struct profiled_binary *profiled,
				   u64 weight, struct account *account)
{
	const struct object_counts *whole = profiled->own;
	struct object_counts part = *whole;
	struct profiled_binary of_part = *profiled;
	struct error *err = NULL;

	of_part.own = &part;
	if (whole->timed_hits) {
		part.hits.count = whole->timed_hits;
		err = add_estimate(raw, &of_part, true, weight, account);
		part.hits.items += whole->timed_hits;
		part.hits.count = whole->hits.count - whole->timed_hits;
		part.hits_elsewhere = 0;
	}
	if (!err && (part.hits.count || part.hits_elsewhere))
		err = add_estimate(raw, &of_part, false, weight, account);
	raw_profile_seal(raw);
	return err;
}

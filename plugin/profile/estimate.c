// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/call_counts.h>
#include <profgen/call_evidence.h>
#include <profgen/estimate.h>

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

	table_for_each(range, &estimate->sampled.ranges)
		if (!vector_push(&addresses, range->key.from))
			return &error_no_memory;
	return binary_code(binary, &code) ?: flow_graph_init(&estimate->graph, code, &addresses);
}

/* Spreads the ranges, which are sorted as the blocks are, over all the instructions. */
static bool place_samples(struct estimate *estimate, struct account *account)
{
	const raw_table *sampled = &estimate->sampled.ranges;
	size_t next = 0;
	u64 in_padding = 0;

	vector_for_each(block, &estimate->graph.blocks) {
		for (const struct instruction *insn = block->first; insn <= block_last(block);
		     insn++) {
			bool hit = next < sampled->count &&
				   sampled->items[next].key.from <= insn->address;
			u64 samples = hit ? sampled->items[next++].count : 0;

			if (block->padding)
				accumulate(&in_padding, samples);
			if (!vector_push(&estimate->samples, block->padding ? 0 : samples))
				return false;
		}
	}
	account_drop(account, in_padding, "in padding that no code leads to");
	return true;
}

/* @expected has the runs of each block, or is NULL. */
static void weigh_blocks(const struct estimate *estimate, const double *expected,
			 struct evidence *evidence)
{
	const u64 *samples = estimate->samples.items;

	for (size_t i = 0; i < estimate->graph.blocks.count; i++) {
		const struct block *block = &estimate->graph.blocks.items[i];

		evidence[i] = estimate->timed ?
				      evidence_of_time(block, samples, expected ? expected[i] : 0) :
				      evidence_of_instructions(block, samples);
		samples += block->count;
	}
}

/* Once for each function alone, and again in the light of that and of its callers and callees. */
static bool count_blocks(struct estimate *estimate)
{
	const struct flow_graph *graph = &estimate->graph;
	struct evidence *evidence __free = calloc(graph->blocks.count + 1, sizeof(*evidence));
	struct block_counts first __cleanup(block_counts_deinit) = {};

	if (!evidence)
		return false;
	weigh_blocks(estimate, NULL, evidence);
	if (!block_counts_init(&first, graph, evidence))
		return false;
	weigh_blocks(estimate, first.runs, evidence);
	return call_evidence_add(evidence, graph, &first) &&
	       block_counts_init(&estimate->counts, graph, evidence);
}

static u64 to_count(double estimate)
{
	double scaled = round(estimate * ESTIMATE_SCALE);

	return scaled < 0x1p64 ? (u64)scaled : UINT64_MAX;
}

static bool fill(struct raw_profile *raw, const struct estimate *estimate, u64 weight)
{
	const u64 *samples = estimate->samples.items;

	for (size_t i = 0; i < estimate->graph.blocks.count; i++) {
		const struct block *block = &estimate->graph.blocks.items[i];
		u64 count = to_count(estimate->counts.runs[i]);

		/* A block with a sample did run, however long the path that shares it. */
		for (const u64 *end = samples + block->count; samples < end; samples++)
			count = count ?: *samples > 0;
		if (count &&
		    !raw_table_add(&raw->ranges, block->first->address, block_last(block)->address,
				   saturating_multiply(count, weight)))
			return false;
	}
	vector_for_each(call, &estimate->calls) {
		u64 count = saturating_multiply(to_count(call->count), weight);

		if (count && !raw_table_add(&raw->branches, call->from, call->to, count))
			return false;
	}
	raw_profile_seal(raw);
	return true;
}

struct error *estimate_raw_profile(struct raw_profile *raw, const struct subject *subject,
				   bool timed, u64 weight, struct account *account)
{
	struct estimate estimate __cleanup(estimate_deinit) = { .timed = timed };
	struct error *err;

	if ((err = raw_profile_from_ips(&estimate.sampled, subject, 1, account)) ||
	    (err = find_blocks(&estimate, subject->binary)))
		return err;
	if (!place_samples(&estimate, account) || !count_blocks(&estimate) ||
	    !call_counts_estimate(&estimate.calls, &estimate.graph, &estimate.counts, subject) ||
	    !fill(raw, &estimate, weight))
		return &error_no_memory;
	if (estimate.counts.unbalanced)
		account_note(account,
			     "%zu function%s too tangled to balance, and got block averages",
			     estimate.counts.unbalanced,
			     estimate.counts.unbalanced == 1 ? " was" : "s were");
	return NULL;
}

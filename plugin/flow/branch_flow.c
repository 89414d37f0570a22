// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each sample is a fair draw of one edge. The flow that fits them all best also counts the blocks
 * that end in no branch, and lets each edge profit from its neighbours' samples.
 */
#include <math.h>

#include <profgen/base/message.h>
#include <profgen/flow/branch_flow.h>
#include <profgen/flow/estimate.h>

#include "call_counts.h"
#include "halves.h"

/* Among this many sampled branches, some must have fallen through. */
#define ENOUGH_CONDITIONALS 1000

/* An end outside the binary is NO_ADDRESS. */
struct sampled_branch {
	u64 from, to;
	double samples;
};

struct branch_fit {
	struct code *code;
	const struct flow_graph *flow;
	VECTOR(struct sampled_branch) branches;
	struct flow_weights weights;
	double taken, untaken;
	u64 misplaced;
};

static void branch_fit_deinit(struct branch_fit *fit)
{
	vector_deinit(&fit->branches);
	flow_weights_deinit(&fit->weights);
}

static void list_branches(struct branch_fit *fit, const struct profiled_binary *profiled)
{
	const struct object_counts *own = profiled->own;

	vector_for_each(row, &own->branches) {
		const struct branch_key *key = &(*row)->key;
		struct sampled_branch branch = {
			profiled_address(profiled, key->source),
			profiled_address(profiled, key->target),
			(double)object_counts_branch_weight(own, row).all /
				(own->sample_weight > 0 ? own->sample_weight : 1),
		};
		const struct instruction *source = code_at(fit->code, branch.from);

		/* This row is the target of the branch before, which adds nothing. */
		if (!key->source)
			continue;
		if (profiled_holds(profiled, key->source) &&
		    !(source && instruction_is_branch(source))) {
			accumulate(&fit->misplaced, (*row)->count);
			branch.from = NO_ADDRESS;
		}
		vector_push(&fit->branches, branch);
	}
}

static void find_blocks(struct flow_graph *flow, const struct branch_fit *fit)
{
	u64_vector addresses __vector = {};
	jump_vector seen __vector = {};

	vector_for_each(branch, &fit->branches) {
		const struct instruction *source = code_at(fit->code, branch->from);

		vector_push(&addresses, branch->from);
		vector_push(&addresses, branch->to);
		if (source && source->kind == INSN_INDIRECT_JUMP)
			vector_push(&seen, (struct jump){ branch->from, branch->to });
	}
	flow_graph_init(flow, fit->code, &addresses, &seen);
}

/* The edge of @block that leads to @address, or NULL. */
static const struct edge *edge_to(const struct flow_graph *flow, const struct block *block,
				  u64 address)
{
	const struct {
		const struct edge *items;
		size_t count;
	} out = { block->out_count ? &flow->edges.items[block->first_out] : NULL,
		  block->out_count };
	u32 target = flow_graph_block_at(flow, address);
	/* A block has two edges, or else only indirect ones, and those are in order. */
	size_t first = out.count > 2 ? vector_bisect(&out, edge, edge->to < target) : 0;

	for (size_t i = first; i < min(out.count, first + 2); i++)
		if (out.items[i].to == target)
			return &out.items[i];
	return NULL;
}

static void add_source(struct branch_fit *fit, const struct sampled_branch *branch, u32 index)
{
	const struct block *block = &fit->flow->blocks.items[index];
	const struct instruction *last = block_last(block);
	const struct edge *edge =
		instruction_is_call(last) ? NULL : edge_to(fit->flow, block, branch->to);

	if (edge)
		fit->weights.edges[edge - fit->flow->edges.items] += branch->samples;
	else
		fit->weights.blocks[index].samples += branch->samples;
	if (last->kind == INSN_CONDITIONAL && branch->to == instruction_end(last))
		fit->untaken += branch->samples;
	else
		fit->taken += branch->samples;
}

static void weigh(struct branch_fit *fit)
{
	vector_for_each(branch, &fit->branches) {
		u32 source = flow_graph_block_at(fit->flow, branch->from);

		if (source != NO_BLOCK)
			add_source(fit, branch, source);
	}
	for (size_t i = 0; i < fit->flow->blocks.count; i++)
		fit->weights.blocks[i].cost = block_cost_by_branches(&fit->flow->blocks.items[i]);
}

static void deal(double *part, double whole, u64 seed, bool second)
{
	*part = second ? fmax(whole - *part, 0) :
			 (double)halves_deal(weighted_graph_round(whole), seed);
}

static void weigh_half(void *argument, bool second, struct flow_weights *part)
{
	const struct branch_fit *fit = argument;

	for (size_t i = 0; i < fit->flow->blocks.count; i++) {
		deal(&part->blocks[i].samples, fit->weights.blocks[i].samples, i, second);
		part->blocks[i].cost = fit->weights.blocks[i].cost;
	}
	for (size_t i = 0; i < fit->flow->edges.count; i++)
		deal(&part->edges[i], fit->weights.edges[i], ~i, second);
}

static void list_indirect_calls(const struct branch_fit *fit, call_count_vector *calls)
{
	vector_for_each(branch, &fit->branches) {
		const struct instruction *source = code_at(fit->code, branch->from);

		if (source &&
		    (source->kind == INSN_INDIRECT_CALL || source->kind == INSN_INDIRECT_JUMP))
			vector_push(calls, (struct call_count){ branch->from, branch->to,
								branch->samples });
	}
}

static void account_for_branches(const struct branch_fit *fit,
				 const struct profiled_binary *profiled, struct account *account)
{
	u64 counted = 0, empty = 0, own = 0;

	vector_for_each(event, profiled->events) {
		counted += (*event)->counted;
		empty += (*event)->empty_stacks;
	}
	vector_for_each(row, &profiled->own->branches)
		if (profiled_holds(profiled, (*row)->key.source))
			accumulate(&own, (*row)->count);
	account_drop(account, empty, "not of a branch");
	account_drop(account, counted - empty - min(own, counted - empty), "in other objects");
	account_drop(account, fit->misplaced, "in the PLT, or not at a branch");
	if (fit->taken > ENOUGH_CONDITIONALS && fit->untaken <= 0)
		message_doubt(
			"no sampled branch of %s fell through, so the profile misses what follows those that do; record without a filter on taken branches",
			binary_path(profiled->binary));
}

struct error *weighted_graph_from_branches(struct weighted_graph *graph,
					   const struct profiled_binary *profiled,
					   struct account *account)
{
	struct branch_fit fit __cleanup(branch_fit_deinit) = { .flow = &graph->flow };
	struct flow_counts counts __cleanup(flow_counts_deinit) = {};
	call_count_vector indirect __vector = {};
	struct error *err = binary_code(profiled->binary, &fit.code);

	if (err)
		return err;
	list_branches(&fit, profiled);
	find_blocks(&graph->flow, &fit);
	flow_weights_init(&fit.weights, &graph->flow);
	flow_counts_init(&graph->counts, &graph->flow);
	weigh(&fit);
	account_for_branches(&fit, profiled, account);
	block_counts_solve(&counts, &graph->flow, &fit.weights);
	graph->disagreement = halves_disagreement(&graph->flow, weigh_half, &fit);
	list_indirect_calls(&fit, &indirect);
	flow_counts_add(&graph->counts, &counts, &graph->flow, ESTIMATE_SCALE);
	call_counts_estimate(&graph->calls, &graph->flow, &graph->counts, &(chain_call_table){},
			     &indirect);
	return NULL;
}

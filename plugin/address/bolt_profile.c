// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/address/bolt_profile.h>

void bolt_profile_deinit(struct bolt_profile *profile)
{
	table_deinit(&profile->branches);
	table_deinit(&profile->inner_runs);
	table_deinit(&profile->entered_runs);
	table_deinit(&profile->traces);
	table_deinit(&profile->samples);
}

/* After a return from another function, BOLT also counts the edge from the call to the run. */
static raw_table *runs_after(struct bolt_profile *profile, const struct image *image,
			     const struct raw_key *branch)
{
	const struct symbol *function = image_symbol(image, branch->to);

	return function && function == image_symbol(image, branch->from) ? &profile->inner_runs :
									   &profile->entered_runs;
}

static u32 whole_run(const struct branch_key *key, enum interruption interruption)
{
	if (interruption == INTERRUPTION_NONE)
		return key->run;
	return interruption >= INTERRUPTION_RUN ? interruption - INTERRUPTION_RUN : RUN_UNKNOWN;
}

/* Adds to @broken the runs that cannot have happened. */
static void add_branch(struct bolt_profile *profile, const struct profiled_binary *profiled,
		       const struct branch_count *branch, struct branch_weight weight, u64 *broken)
{
	struct raw_key key = { profiled_address(profiled, branch->key.source),
			       profiled_address(profiled, branch->key.target) };
	enum interruption interruption = profiled->binary->image.kind == IMAGE_USER ?
						 branch->key.interruption :
						 INTERRUPTION_NONE;
	u32 run = whole_run(&branch->key, interruption);

	if ((key.from == NO_ADDRESS && key.to == NO_ADDRESS) ||
	    interruption == INTERRUPTION_CROSSES)
		return;

	struct bolt_branch *row = table_get(&profile->branches, &key);
	bool has_run = key.to != NO_ADDRESS && run != RUN_UNKNOWN;

	if (has_run && (run == RUN_BROKEN || run == RUN_REPEATED)) {
		accumulate(broken, branch->count);
		has_run = false;
	}
	accumulate(&row->mispredictions, weight.mispredicted);
	if (has_run && profile->wants_traces) {
		struct trace_key trace = { key, key.to + run };

		accumulate(&table_get(&profile->traces, &trace)->count, weight.all);
		return;
	}
	accumulate(&row->count, weight.all);
	if (has_run)
		raw_table_add(runs_after(profile, &profiled->binary->image, &key), key.to,
			      key.to + run, weight.all);
}

static int trace_order(const void *left, const void *right)
{
	const struct trace_key *a = left, *b = right;

	return raw_key_order(&a->branch, &b->branch) ?: compare(a->end, b->end);
}

static void rescale_branches(struct bolt_profile *profile, double sample_weight)
{
	struct rescaler all = { sample_weight, 0 }, mispredicted = all, runs = all;

	table_for_each(row, &profile->branches) {
		row->count = rescale(&all, row->count);
		row->mispredictions = rescale(&mispredicted, row->mispredictions);
		if (!profile->wants_traces)
			row->mispredictions = min(row->mispredictions, row->count);
	}
	vector_filter(&profile->branches, row, row->count || row->mispredictions);
	vector_filter(&profile->traces, row, (row->count = rescale(&runs, row->count)));
	raw_table_rescale(&profile->inner_runs, &runs);
	raw_table_rescale(&profile->entered_runs, &runs);
}

void bolt_profile_from_branches(struct bolt_profile *profile,
				const struct profiled_binary *profiled, struct account *account)
{
	u64 broken = 0;

	vector_for_each(branch, &profiled->own->branches)
		add_branch(profile, profiled, *branch,
			   object_counts_branch_weight(profiled->own, branch), &broken);
	account_for_branch_stacks(profiled, account);
	if (broken)
		account_note(account, "%" PRIu64 " ranges dropped: they run backwards", broken);
	vector_sort(&profile->branches, raw_key_order);
	vector_sort(&profile->inner_runs, raw_key_order);
	vector_sort(&profile->entered_runs, raw_key_order);
	vector_sort(&profile->traces, trace_order);
	rescale_branches(profile, profiled->own->sample_weight);
}

void bolt_profile_from_ips(struct bolt_profile *profile, const struct profiled_binary *profiled,
			   struct account *account)
{
	u64 elsewhere = profiled->own->hits_elsewhere;

	profile->events = profiled->events;
	vector_for_each(hit, &profiled->own->hits) {
		u64 address = profiled_address(profiled, hit->ip);

		if (address == NO_ADDRESS)
			elsewhere += hit->samples;
		else
			raw_table_add(&profile->samples, address, 0,
				      object_counts_hit_weight(profiled->own, hit));
	}
	account_drop(account, elsewhere, "in other objects");
	vector_sort(&profile->samples, raw_key_order);
	raw_table_rescale(&profile->samples, &(struct rescaler){ profiled->own->sample_weight, 0 });
}

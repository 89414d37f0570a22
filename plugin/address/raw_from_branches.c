// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/address/range_fit.h>
#include <profgen/address/raw_profile.h>
#include <profgen/base/message.h>

struct branch_reader {
	struct raw_profile *raw;
	const struct profiled_binary *profiled;
	struct code *code;
	u64 period;
	u64 ranges[RANGE_FITS];
	u64 repeats;
};

static enum range_fit judge_range(struct code *code, u64 start, u32 run)
{
	if (run == RUN_BROKEN || run == RUN_REPEATED)
		return RANGE_BACKWARD;
	return range_fit_judge(code, start, start + run);
}

/*
 * Some AMD processors record a branch twice. Only a loop can truly do that, and it has a sound
 * range. In a program the copy is counted, as llvm-profgen does.
 */
static bool is_repeat(struct code *code, const struct branch_key *key, u64 target)
{
	return code->image->kind != IMAGE_USER &&
	       (key->run == RUN_REPEATED ||
		(key->target + key->run == key->source &&
		 judge_range(code, target, key->run) == RANGE_CROSSES_BRANCH));
}

static u64 weight_of(const struct branch_reader *reader, const struct branch_count *const *row)
{
	u32 depth = (*row)->key.depth;

	if (!reader->period)
		return object_counts_branch_weight(reader->profiled->own, row).all;
	return saturating_multiply((*row)->count, reader->period / (depth > 1 ? depth - 1 : 1));
}

static void add_branch(struct branch_reader *reader, const struct branch_count *branch, u64 weight)
{
	u64 source = profiled_address(reader->profiled, branch->key.source);
	u64 target = profiled_address(reader->profiled, branch->key.target);

	if (!code_at(reader->code, target)) {
		if (branch->key.run != RUN_UNKNOWN && code_span_at(reader->code, target))
			reader->ranges[RANGE_MISALIGNED] += branch->count;
		return;
	}
	if (is_repeat(reader->code, &branch->key, target)) {
		reader->repeats += branch->count;
		return;
	}
	vector_push(&reader->raw->branches, (struct raw_count){ { source, target }, weight });
	if (branch->key.run == RUN_UNKNOWN)
		return;

	enum range_fit fit = judge_range(reader->code, target, branch->key.run);

	reader->ranges[fit] += branch->count;
	if (fit == RANGE_SOUND)
		vector_push(&reader->raw->ranges,
			    (struct raw_count){ { target, target + branch->key.run }, weight });
}

/* Sources are checked in their own order, as those of one target lie all over the code. */
static void seal(struct branch_reader *reader)
{
	raw_profile_seal(reader->raw);
	table_for_each(branch, &reader->raw->branches)
		if (!code_at(reader->code, branch->key.from))
			branch->key.from = EXTERNAL_ADDRESS;
	raw_profile_seal(reader->raw);
}

void account_for_branch_stacks(const struct profiled_binary *profiled, struct account *account)
{
	u64 counted = 0, empty = 0, used = 0;

	vector_for_each(event, profiled->events) {
		counted += (*event)->counted;
		empty += (*event)->empty_stacks;
		used += profiled_share(profiled, *event).branch_stacks;
	}
	account_drop(account, empty, "the branch stack is empty");
	account_drop(account, counted - empty - min(used, counted - empty),
		     "all branches are in other objects");
}

static void account_for_ranges(const struct branch_reader *reader, struct account *account)
{
	const u64 *ranges = reader->ranges;
	u64 bad = ranges[RANGE_BACKWARD] + ranges[RANGE_MISALIGNED] + ranges[RANGE_CROSSES_BRANCH];
	u64 all = bad + ranges[RANGE_SOUND];

	if (reader->repeats)
		account_note(account, "%" PRIu64 " branch record%s dropped: a copy of the next one",
			     reader->repeats, plural(reader->repeats));
	if (bad)
		account_note(account,
			     "%" PRIu64 " of %" PRIu64 " ranges dropped: %" PRIu64
			     " run backwards, %" PRIu64 " end inside an instruction, %" PRIu64
			     " cross a jump, call or return",
			     bad, all, ranges[RANGE_BACKWARD], ranges[RANGE_MISALIGNED],
			     ranges[RANGE_CROSSES_BRANCH]);
	range_fit_warn(reader->profiled->binary, bad, all, "");
}

struct error *raw_profile_from_branches(struct raw_profile *raw,
					const struct profiled_binary *profiled, u64 period,
					struct account *account)
{
	struct branch_reader reader = { .raw = raw, .profiled = profiled, .period = period };
	struct error *err = binary_code(profiled->binary, &reader.code);

	if (err)
		return err;
	vector_for_each(branch, &profiled->own->branches)
		if (profiled_holds(profiled, (*branch)->key.target))
			add_branch(&reader, *branch, weight_of(&reader, branch));
	account_for_branch_stacks(profiled, account);
	account_for_ranges(&reader, account);
	seal(&reader);
	raw_profile_rescale(raw, profiled->own);
	return NULL;
}

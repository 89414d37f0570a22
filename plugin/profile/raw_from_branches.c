// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/message.h>
#include <profgen/range_fit.h>
#include <profgen/raw_profile.h>

struct reading {
	struct raw_profile *raw;
	const struct subject *subject;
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

static u64 weight_of(const struct reading *reading, const struct branch_count *const *row)
{
	u32 depth = (*row)->key.depth;

	if (!reading->period)
		return portion_branch_weight(reading->subject->portion, row).all;
	return saturating_multiply((*row)->count, reading->period / (depth > 1 ? depth - 1 : 1));
}

static bool add_branch(struct reading *reading, const struct branch_count *branch, u64 weight)
{
	u64 source = subject_address(reading->subject, branch->key.source);
	u64 target = subject_address(reading->subject, branch->key.target);

	if (!code_at(reading->code, target)) {
		if (branch->key.run != RUN_UNKNOWN && code_span_at(reading->code, target))
			reading->ranges[RANGE_MISALIGNED] += branch->count;
		return true;
	}
	if (is_repeat(reading->code, &branch->key, target)) {
		reading->repeats += branch->count;
		return true;
	}
	if (!code_at(reading->code, source))
		source = EXTERNAL_ADDRESS;
	if (!raw_table_add(&reading->raw->branches, source, target, weight))
		return false;
	if (branch->key.run == RUN_UNKNOWN)
		return true;

	enum range_fit verdict = judge_range(reading->code, target, branch->key.run);

	reading->ranges[verdict] += branch->count;
	return verdict != RANGE_SOUND ||
	       raw_table_add(&reading->raw->ranges, target, target + branch->key.run, weight);
}

void account_for_branch_stacks(const struct subject *subject, struct account *account)
{
	u64 counted = 0, empty = 0, used = 0;

	vector_for_each(event, subject->events) {
		counted += (*event)->counted;
		empty += (*event)->empty_stacks;
		used += subject_share(subject, *event).branch_stacks;
	}
	account_drop(account, empty, "the branch stack is empty");
	account_drop(account, counted - empty - min(used, counted - empty),
		     "all branches are in other objects");
}

static void account_for_ranges(const struct reading *reading, struct account *account)
{
	const u64 *ranges = reading->ranges;
	u64 bad = ranges[RANGE_BACKWARD] + ranges[RANGE_MISALIGNED] + ranges[RANGE_CROSSES_BRANCH];
	u64 all = bad + ranges[RANGE_SOUND];

	if (reading->repeats)
		account_note(account, "%" PRIu64 " branch record%s dropped: a copy of the next one",
			     reading->repeats, plural(reading->repeats));
	if (bad)
		account_note(account,
			     "%" PRIu64 " of %" PRIu64 " ranges dropped: %" PRIu64
			     " run backwards, %" PRIu64 " end inside an instruction, %" PRIu64
			     " cross a jump, call or return",
			     bad, all, ranges[RANGE_BACKWARD], ranges[RANGE_MISALIGNED],
			     ranges[RANGE_CROSSES_BRANCH]);
	range_fit_warn(reading->subject->binary, bad, all, "");
}

struct error *raw_profile_from_branches(struct raw_profile *raw, const struct subject *subject,
					u64 period, struct account *account)
{
	struct reading reading = { .raw = raw, .subject = subject, .period = period };
	struct error *err = binary_code(subject->binary, &reading.code);

	if (err)
		return err;
	vector_for_each(branch, &subject->portion->branches)
		if (subject_holds(subject, (*branch)->key.target) &&
		    !add_branch(&reading, *branch, weight_of(&reading, branch)))
			return &error_no_memory;
	if (reading.code->failed)
		return &error_no_memory;
	account_for_branch_stacks(subject, account);
	account_for_ranges(&reading, account);
	raw_profile_seal(raw);
	raw_profile_rescale(raw, subject->portion);
	return NULL;
}

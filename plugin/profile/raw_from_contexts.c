// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/raw_contexts.h>
#include <profgen/source_policy.h>

/* A part of a range that lies in one inlined call. */
struct piece {
	u64 first, last;
	const struct scope *scope; /* NULL for probes, and for code without debug info */
};

struct split_range {
	struct raw_key key;
	u32 first, count; /* among the pieces */
};

struct known_context {
	struct {
		const struct scope *scope;
	} key;
	size_t number; /* its index plus 1 */
};

struct reading {
	raw_contexts *contexts;
	const struct subject *subject;
	const struct source_policy *policy;
	struct context_limits limits;
	struct code *code;
	struct debug_info *info; /* NULL for probes */
	TABLE(struct split_range) ranges;
	VECTOR(struct piece) pieces;
	/* The rows come sorted by caller. These are of the last. */
	u32 caller;
	context_path callers, path;
	TABLE(struct known_context) known;
};

static void reading_deinit(struct reading *reading)
{
	table_deinit(&reading->ranges);
	vector_deinit(&reading->pieces);
	vector_deinit(&reading->callers);
	vector_deinit(&reading->path);
	table_deinit(&reading->known);
}

static bool append_position(const struct reading *reading, context_path *path,
			    struct position position)
{
	return !position.scope ||
	       (append_position(reading, path, position_to_caller(&position)) &&
		vector_push(path, (struct context_frame){ .name = position.scope->name,
							  .location = source_policy_locate(
								  reading->policy, &position) }));
}

/* A caller without debug info cuts the context, as one outside the binary does. */
static struct error *append_call(struct reading *reading, u64 address)
{
	struct position position;
	struct error *err;

	if (!reading->info)
		return vector_push(&reading->callers,
				   (struct context_frame){ .address = address }) ?
			       NULL :
			       &error_no_memory;
	if ((err = debug_info_locate(reading->info, address, &position)))
		return err;
	if (!position.scope)
		reading->callers.count = 0;
	return append_position(reading, &reading->callers, position) ? NULL : &error_no_memory;
}

static struct error *turn_to(struct reading *reading, u32 caller)
{
	const struct counts *counts = reading->subject->counts;
	u64_vector calls __vector = {};
	struct error *err = NULL;

	reading->caller = caller;
	reading->callers.count = 0;
	table_deinit(&reading->known);
	for (; caller; caller = counts_frame(counts, caller)->caller)
		if (!vector_push(&calls, subject_address(reading->subject,
							 counts_frame(counts, caller)->place)))
			return &error_no_memory;
	while (calls.count && !err)
		err = append_call(reading, calls.items[--calls.count]);
	return err;
}

static struct raw_context *add_context(struct reading *reading, const struct scope *scope)
{
	context_path *path = &reading->path;
	struct position leaf = { .scope = scope };

	path->count = 0;
	if (reading->info && !scope)
		return raw_contexts_get(reading->contexts, path);
	if (!context_path_copy(path, &reading->callers) ||
	    (scope && !append_position(reading, path, position_to_caller(&leaf))))
		return NULL;
	context_path_shorten(path, reading->limits);
	if (scope && !vector_push(path, (struct context_frame){ .name = scope->name }))
		return NULL;

	struct raw_context *context = raw_contexts_get(reading->contexts, path);

	if (context && scope && scope->parent)
		context->was_inlined = true;
	return context;
}

static struct raw_profile *profile_of(struct reading *reading, const struct scope *scope)
{
	struct known_context wanted = { .key.scope = scope };
	struct known_context *known = table_get(&reading->known, &wanted.key);

	if (known && !known->number) {
		const struct raw_context *context = add_context(reading, scope);

		known->number = context ? context - reading->contexts->items + 1 : 0;
	}
	return known && known->number ? &reading->contexts->items[known->number - 1].raw : NULL;
}

/* llvm-profgen compares the calls alone, so two callees of one call site make one piece. */
static bool same_inlining(const struct scope *a, const struct scope *b)
{
	if (!a || !b)
		return false;
	for (; a != b && a->parent && b->parent; a = a->parent, b = b->parent)
		if (a->parent->name != b->parent->name ||
		    a->call_discriminator != b->call_discriminator ||
		    a->call_line - a->parent->declaration_line !=
			    b->call_line - b->parent->declaration_line)
			return false;
	return !a->parent == !b->parent;
}

static struct error *split(struct reading *reading, struct split_range *range)
{
	struct position position = {};
	struct error *err;

	range->first = reading->pieces.count;
	code_for_each(insn, reading->code, range->key.from, range->key.to + 1) {
		if (reading->info &&
		    (err = debug_info_locate(reading->info, insn->address, &position)))
			return err;

		struct piece *last = range->count ? vector_last(&reading->pieces) : NULL;

		if (last && (!reading->info || same_inlining(last->scope, position.scope)))
			last->last = insn->address;
		else if (vector_push(&reading->pieces, (struct piece){ insn->address, insn->address,
								       position.scope }))
			range->count++;
		else
			return &error_no_memory;
	}
	return NULL;
}

static struct error *pieces_of(struct reading *reading, u64 first, u64 last,
			       const struct split_range **result)
{
	struct raw_key key = { first, last };
	struct split_range *range = table_get(&reading->ranges, &key);

	*result = range;
	if (!range)
		return &error_no_memory;
	return range->count ? NULL : split(reading, range);
}

/* @key is what is counted, for each piece of @first to @last; NULL stands for the piece itself. */
static struct error *add_pieces(struct reading *reading, u64 first, u64 last,
				const struct raw_key *branch, u64 count)
{
	const struct split_range *range;
	struct error *err = pieces_of(reading, first, last, &range);

	for (size_t i = 0; !err && i < range->count; i++) {
		const struct piece *piece = &reading->pieces.items[range->first + i];
		struct raw_profile *raw = profile_of(reading, piece->scope);

		if (!raw ||
		    !(branch ? raw_table_add(&raw->branches, branch->from, branch->to, count) :
			       raw_table_add(&raw->ranges, piece->first, piece->last, count)))
			err = &error_no_memory;
	}
	return err;
}

static struct error *add_row(struct reading *reading, const struct context_count *row, u64 weight)
{
	struct raw_key branch = { subject_address(reading->subject, row->key.source),
				  subject_address(reading->subject, row->key.target) };
	u64 source = branch.from;
	struct error *err;

	if (source == NO_ADDRESS && branch.to == NO_ADDRESS)
		return NULL;
	if (row->key.caller != reading->caller && (err = turn_to(reading, row->key.caller)))
		return err;
	if (source == NO_ADDRESS) {
		struct raw_profile *raw = profile_of(reading, NULL);

		return raw && raw_table_add(&raw->branches, EXTERNAL_ADDRESS, branch.to, weight) ?
			       NULL :
			       &error_no_memory;
	}
	if (row->key.run != RUN_UNKNOWN && row->key.run <= source &&
	    (err = add_pieces(reading, source - row->key.run, source, NULL, weight)))
		return err;
	return branch.to == NO_ADDRESS ? NULL :
					 add_pieces(reading, source, source, &branch, weight);
}

static void account_for_unwinding(const struct subject *subject, struct account *account)
{
	u64 stacks = 0, unwound = 0, frameless = 0;

	vector_for_each(event, subject->events) {
		struct object_share share = subject_share(subject, *event);

		accumulate(&stacks, share.branch_stacks);
		accumulate(&unwound, share.unwound);
		accumulate(&frameless, share.frameless);
	}
	account_drop(account, frameless,
		     "in a prologue or epilogue, where the call chain is not whole");
	account_drop(
		account, stacks - min(stacks, saturating_add(unwound, frameless)),
		"counted without the binary at hand, so they have no contexts; --ignore-stack-samples uses them");
}

static void rescale_contexts(raw_contexts *contexts, const struct portion *portion)
{
	struct rescaler ranges = { portion->sample_weight, 0 }, branches = ranges;

	table_for_each(context, contexts) {
		raw_table_rescale(&context->raw.ranges, &ranges);
		raw_table_rescale(&context->raw.branches, &branches);
	}
}

struct error *raw_contexts_from_samples(raw_contexts *contexts, const struct subject *subject,
					const struct source_policy *policy,
					struct context_limits limits, struct account *account)
{
	struct reading reading __cleanup(reading_deinit) = { contexts, subject, policy,
							     .limits = limits };
	struct error *err;

	if ((err = binary_code(subject->binary, &reading.code)) ||
	    (policy && (err = binary_debug_info(subject->binary, &reading.info))))
		return err;
	vector_for_each(row, &subject->portion->contexts)
		if ((err = add_row(&reading, *row, portion_context_weight(subject->portion, row))))
			return err;
	account_for_unwinding(subject, account);
	raw_contexts_seal(contexts);
	rescale_contexts(contexts, subject->portion);
	return reading.code->failed ? &error_no_memory : NULL;
}

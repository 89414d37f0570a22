// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/raw_contexts.h>
#include <profgen/source/source_policy.h>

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
	const struct scope *key;
	size_t number; /* its index plus 1 */
};

struct located_call {
	place_t key;
	struct position position; /* with no scope until it is located */
};

struct context_reader {
	raw_contexts *contexts;
	const struct profiled_binary *profiled;
	const struct source_policy *policy;
	struct context_limits limits;
	struct code *code;
	struct debug_info *info; /* NULL for probes */
	TABLE(struct split_range) ranges;
	VECTOR(struct piece) pieces;
	TABLE(struct located_call) calls;
	/* The rows come sorted by caller. These are of the last. */
	u32 caller;
	context_path callers, path;
	TABLE(struct known_context) known;
};

static void reader_deinit(struct context_reader *reader)
{
	table_deinit(&reader->ranges);
	vector_deinit(&reader->pieces);
	table_deinit(&reader->calls);
	vector_deinit(&reader->callers);
	vector_deinit(&reader->path);
	table_deinit(&reader->known);
}

static void append_position(const struct context_reader *reader, context_path *path,
			    struct position position)
{
	if (!position.scope)
		return;
	append_position(reader, path, position_to_caller(&position));
	vector_push(path, (struct context_frame){
				  .name = position.scope->name,
				  .location = source_policy_locate(reader->policy, &position) });
}

/* A caller without debug info cuts the context, as one outside the binary does. */
static struct error *append_call(struct context_reader *reader, u32 frame)
{
	place_t place = counts_frame(reader->profiled->counts, frame)->place;
	u64 address = profiled_address(reader->profiled, place);
	struct error *err;

	if (!reader->info) {
		vector_push(&reader->callers, (struct context_frame){ .address = address });
		return NULL;
	}

	struct position *position = &table_get(&reader->calls, &place)->position;

	if (!position->scope && (err = debug_info_locate(reader->info, address, position)))
		return err;
	if (!position->scope)
		reader->callers.count = 0;
	append_position(reader, &reader->callers, *position);
	return NULL;
}

static struct error *enter_context(struct context_reader *reader, u32 caller)
{
	const struct counts *counts = reader->profiled->counts;
	u64_vector calls __vector = {};
	struct error *err = NULL;

	reader->caller = caller;
	reader->callers.count = 0;
	table_deinit(&reader->known);
	for (; caller; caller = counts_frame(counts, caller)->caller)
		vector_push(&calls, caller);
	while (calls.count && !err)
		err = append_call(reader, calls.items[--calls.count]);
	return err;
}

static struct raw_context *add_context(struct context_reader *reader, const struct scope *scope)
{
	context_path *path = &reader->path;
	struct position leaf = { .scope = scope };

	path->count = 0;
	if (reader->info && !scope)
		return raw_contexts_get(reader->contexts, path);
	context_path_copy(path, &reader->callers);
	if (scope)
		append_position(reader, path, position_to_caller(&leaf));
	context_path_shorten(path, reader->limits);
	if (scope)
		vector_push(path, (struct context_frame){ .name = scope->name });

	struct raw_context *context = raw_contexts_get(reader->contexts, path);

	if (scope && scope->parent)
		context->was_inlined = true;
	return context;
}

static struct raw_profile *profile_of(struct context_reader *reader, const struct scope *scope)
{
	struct known_context *known = table_get(&reader->known, &scope);

	if (!known->number) {
		const struct raw_context *context = add_context(reader, scope);

		known->number = context - reader->contexts->items + 1;
	}
	return &reader->contexts->items[known->number - 1].raw;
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

static struct error *split(struct context_reader *reader, struct split_range *range)
{
	struct position position = {};
	struct error *err;

	range->first = reader->pieces.count;
	code_for_each(insn, reader->code, range->key.from, range->key.to + 1) {
		if (reader->info &&
		    (err = debug_info_locate(reader->info, insn->address, &position)))
			return err;

		struct piece *last = range->count ? vector_last(&reader->pieces) : NULL;

		if (last && (!reader->info || same_inlining(last->scope, position.scope))) {
			last->last = insn->address;
		} else {
			vector_push(&reader->pieces,
				    (struct piece){ insn->address, insn->address, position.scope });
			range->count++;
		}
	}
	return NULL;
}

/* Counts @branch in the context of each piece of @first to @last; for NULL, the piece itself. */
static struct error *add_pieces(struct context_reader *reader, u64 first, u64 last,
				const struct raw_key *branch, u64 count)
{
	struct raw_key key = { first, last };
	struct split_range *range = table_get(&reader->ranges, &key);
	struct error *err = range->count ? NULL : split(reader, range);

	for (size_t i = 0; !err && i < range->count; i++) {
		const struct piece *piece = &reader->pieces.items[range->first + i];
		struct raw_profile *raw = profile_of(reader, piece->scope);

		if (branch)
			vector_push(&raw->branches, (struct raw_count){ *branch, count });
		else
			vector_push(&raw->ranges,
				    (struct raw_count){ { piece->first, piece->last }, count });
	}
	return err;
}

static struct error *add_row(struct context_reader *reader, const struct context_count *row,
			     u64 weight)
{
	struct raw_key branch = { profiled_address(reader->profiled, row->key.source),
				  profiled_address(reader->profiled, row->key.target) };
	u64 source = branch.from;
	struct error *err;

	if (source == NO_ADDRESS && branch.to == NO_ADDRESS)
		return NULL;
	if (row->key.caller != reader->caller && (err = enter_context(reader, row->key.caller)))
		return err;
	if (source == NO_ADDRESS) {
		struct raw_profile *raw = profile_of(reader, NULL);

		vector_push(&raw->branches,
			    (struct raw_count){ { EXTERNAL_ADDRESS, branch.to }, weight });
		return NULL;
	}
	if (row->key.run != RUN_UNKNOWN && row->key.run <= source &&
	    (err = add_pieces(reader, source - row->key.run, source, NULL, weight)))
		return err;
	return branch.to == NO_ADDRESS ? NULL : add_pieces(reader, source, source, &branch, weight);
}

static void account_for_unwinding(const struct profiled_binary *profiled, struct account *account)
{
	u64 stacks = 0, unwound = 0, frameless = 0;

	vector_for_each(event, profiled->events) {
		struct object_share share = profiled_share(profiled, *event);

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

static void rescale_contexts(raw_contexts *contexts, const struct object_counts *rows)
{
	struct rescaler ranges = { rows->sample_weight, 0 }, branches = ranges;

	table_for_each(context, contexts) {
		raw_table_rescale(&context->raw.ranges, &ranges);
		raw_table_rescale(&context->raw.branches, &branches);
	}
}

struct error *raw_contexts_from_samples(raw_contexts *contexts,
					const struct profiled_binary *profiled,
					const struct source_policy *policy,
					struct context_limits limits, struct account *account)
{
	struct context_reader reader __cleanup(reader_deinit) = { contexts, profiled, policy,
								  .limits = limits };
	struct error *err;

	if ((err = binary_code(profiled->binary, &reader.code)) ||
	    (policy && (err = binary_debug_info(profiled->binary, &reader.info))))
		return err;
	vector_for_each(row, &profiled->own->contexts)
		if ((err = add_row(&reader, *row,
				   object_counts_context_weight(profiled->own, row))))
			return err;
	account_for_unwinding(profiled, account);
	raw_contexts_seal(contexts);
	rescale_contexts(contexts, profiled->own);
	return NULL;
}

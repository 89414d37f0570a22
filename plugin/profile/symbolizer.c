// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/clone_set.h>
#include <profgen/path.h>
#include <profgen/summary.h>
#include <profgen/symbolizer.h>

/* Where the sum over the ranges changes. Zero-filled code is covered by ranges of count 0. */
struct step {
	u64 address, count;
	int cover; /* 1 where a range starts, -1 past its end */
};

struct symbolizer {
	const struct source_policy *policy;
	const struct symbolizer_settings *settings;
	struct code *code;
	struct debug_info *info;
	struct source_profile *profile;
	struct coverage *coverage;
	VECTOR(struct step) steps;
	struct clone_set clones;
};

static bool add_extent(struct symbolizer *symbolizer, u64 start, u64 end, u64 count)
{
	return start >= end || (vector_push(&symbolizer->steps, (struct step){ start, count, 1 }) &&
				vector_push(&symbolizer->steps, (struct step){ end, count, -1 }));
}

static int step_order(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return compare(a->address, b->address);
}

static bool make_steps(struct symbolizer *symbolizer, const struct raw_profile *raw)
{
	const struct function_index *index = &symbolizer->info->index;
	bool *entered __free = calloc(index->functions.count + 1, sizeof(*entered));

	if (!entered)
		return false;
	table_for_each(range, &raw->ranges) {
		const struct function_range *home = function_index_find(index, range->key.from);

		if (home)
			entered[home->function] = true;
		if (!add_extent(symbolizer, range->key.from, saturating_add(range->key.to, 1),
				range->count))
			return false;
	}
	/* The lines that did not run, in a function that did, tell the compiler what is cold. */
	for (size_t i = 0; i < index->functions.count; i++) {
		if (!entered[i] && !symbolizer->settings->fill_zero_for_all_funcs)
			continue;
		vector_for_each(extent, &index->functions.items[i].extents)
			if (!add_extent(symbolizer, extent->start, extent->end, 0))
				return false;
	}
	vector_sort(&symbolizer->steps, step_order);
	return true;
}

static struct instance *function_instance(struct symbolizer *symbolizer,
					  const struct function_range *range, const char *name)
{
	return symbolizer->policy->adds_clones ?
		       clone_set_instance(&symbolizer->clones, symbolizer->info, range) :
		       source_profile_function(symbolizer->profile, name);
}

/* The instance of @position's scope. It and all its callers gain @total. */
static struct instance *enter(struct symbolizer *symbolizer, const struct position *position,
			      u64 total)
{
	struct position call = position_to_caller(position);
	const char *name = position->scope->name;
	struct instance *instance;

	if (symbolizer->policy->adds_clones && clone_is_rejoined(position->scope))
		return enter(symbolizer, &call, total);
	if (!call.scope)
		instance = function_instance(symbolizer, position->scope->range, name);
	else if ((instance = enter(symbolizer, &call, total)))
		instance = instance_inlined(instance,
					    source_policy_locate(symbolizer->policy, &call), name);
	if (instance)
		accumulate(&instance->total, total);
	return instance;
}

static struct source_line *line_at(struct symbolizer *symbolizer, const struct position *position,
				   u64 total)
{
	struct instance *instance = enter(symbolizer, position, total);

	return instance ?
		       instance_line(instance, source_policy_locate(symbolizer->policy, position)) :
		       NULL;
}

static struct error *count_instruction(struct symbolizer *symbolizer,
				       const struct instruction *insn, u64 count)
{
	struct position position;
	struct error *err = debug_info_locate(symbolizer->info, insn->address, &position);

	accumulate(position.scope ? &symbolizer->coverage->located :
				    &symbolizer->coverage->unlocated,
		   count);
	if (err || !position.scope)
		return err;

	struct source_line *line =
		line_at(symbolizer, &position, saturating_multiply(count, insn->size));

	if (!line)
		return &error_no_memory;
	if (symbolizer->settings->leading_ip_only)
		accumulate(&line->count, count);
	else
		line->count = max(line->count,
				  saturating_multiply(count, symbolizer->policy->duplication_factor(
								     position.discriminator)));
	return NULL;
}

static struct error *count_ranges(struct symbolizer *symbolizer)
{
	const struct step *steps = symbolizer->steps.items;
	u64 count = 0;
	s64 wraps = 0, cover = 0;
	struct error *err;

	for (size_t i = 0; i + 1 < symbolizer->steps.count; i++) {
		if (steps[i].cover > 0)
			wraps += __builtin_add_overflow(count, steps[i].count, &count);
		else
			wraps -= __builtin_sub_overflow(count, steps[i].count, &count);
		cover += steps[i].cover;
		if (!cover)
			continue;
		code_for_each(insn, symbolizer->code, steps[i].address, steps[i + 1].address)
			if ((err = count_instruction(symbolizer, insn, wraps ? UINT64_MAX : count)))
				return err;
	}
	return symbolizer->code->failed ? &error_no_memory : NULL;
}

static bool lists_targets(const struct symbolizer *symbolizer, u64 address)
{
	if (symbolizer->policy->targets != TARGETS_INDIRECT)
		return symbolizer->policy->targets == TARGETS_ALL;

	const struct instruction *insn = code_at(symbolizer->code, address);

	return insn && (insn->kind == INSN_INDIRECT_CALL || insn->kind == INSN_INDIRECT_JUMP);
}

static struct error *count_call(struct symbolizer *symbolizer, const struct raw_count *branch)
{
	const struct source_policy *policy = symbolizer->policy;
	struct debug_info *info = symbolizer->info;
	const struct function_range *entry = function_index_find(&info->index, branch->key.to);
	struct position position;
	struct error *err;

	if (!entry || entry->start != branch->key.to || !(entry->is_entry || policy->adds_clones))
		return NULL;
	if ((err = debug_info_locate(info, branch->key.from, &position)))
		return err;
	if (policy->adds_clones && !clone_is_entered(info, entry, position.scope))
		return NULL;

	const char *name = debug_info_name(info, entry);
	struct instance *callee = name ? function_instance(symbolizer, entry, name) : NULL;

	if (!callee)
		return &error_no_memory;
	accumulate(&callee->head, branch->count);
	if (!position.scope || !lists_targets(symbolizer, branch->key.from))
		return NULL;

	struct source_line *line = line_at(symbolizer, &position, 0);

	return line && source_line_add_target(line, callee->name, branch->count) ? NULL :
										   &error_no_memory;
}

/* A line ran at least as often as it called. llvm-profgen leaves inlined lines alone. */
static void raise_to_calls(struct instance *function)
{
	vector_for_each(line, &function->lines) {
		u64 calls = 0;

		vector_for_each(target, &line->targets)
			accumulate(&calls, target->count);
		line->count = max(line->count, calls);
	}
}

/* Every unit has its own function of these names, so their counts would be mixed up. */
static bool is_ambiguous(const struct instance *instance, u64 argument __unused)
{
	return has_prefix(instance->name, "__cxx_global_var_init") ||
	       has_prefix(instance->name, "__tls_init");
}

static bool is_cold(const struct instance *instance, u64 threshold)
{
	return instance->total < threshold;
}

static bool list_symbols(struct source_profile *profile, const struct function_index *index)
{
	string_vector *list = &profile->symbol_list;

	vector_for_each(range, &index->ranges)
		if (!vector_push(list, function_of(index, range)->key.name))
			return false;
	vector_sort(list, string_order);
	vector_filter(list, name, name == list->items || *name != name[-1]);
	return true;
}

static struct error *polish(const struct symbolizer *symbolizer)
{
	const struct symbolizer_settings *settings = symbolizer->settings;
	struct source_profile *profile = symbolizer->profile;
	struct summary summary;
	struct error *err;

	vector_for_each(function, &profile->functions)
		raise_to_calls(*function);
	if (settings->update_total_samples)
		source_profile_sum_totals(profile);
	if (settings->trim_cold_profile) {
		if ((err = summary_compute(profile, &summary)))
			return err;
		source_profile_remove(profile, is_cold, summary_cold_threshold(&summary), false);
	}
	source_profile_remove(profile, is_ambiguous, 0, true);
	source_profile_sort(profile);
	if (settings->populate_profile_symbol_list &&
	    !list_symbols(profile, &symbolizer->info->index))
		return &error_no_memory;
	return NULL;
}

struct error *symbolize(const struct raw_profile *raw, struct binary *binary,
			const struct source_policy *policy,
			const struct symbolizer_settings *settings, struct source_profile *profile,
			struct coverage *coverage)
{
	struct symbolizer symbolizer = {
		.policy = policy, .settings = settings, .profile = profile, .coverage = coverage
	};
	struct error *err;

	*coverage = (struct coverage){};
	if ((err = binary_code_or_bytes(binary, &symbolizer.code)) ||
	    (!settings->leading_ip_only && (err = code_check_decodable(symbolizer.code))) ||
	    (err = binary_debug_info(binary, &symbolizer.info)))
		return err;
	profile->fs_discriminators = binary->image.symbols.fs_discriminators;
	err = make_steps(&symbolizer, raw) ? count_ranges(&symbolizer) : &error_no_memory;
	vector_deinit(&symbolizer.steps);
	for (size_t i = 0; !err && i < raw->branches.count; i++)
		err = count_call(&symbolizer, &raw->branches.items[i]);
	if (!err && !clone_set_merge(&symbolizer.clones, symbolizer.info, policy, profile,
				     &coverage->shadowed))
		err = &error_no_memory;
	clone_set_deinit(&symbolizer.clones);
	return err ?: polish(&symbolizer);
}

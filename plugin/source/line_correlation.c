// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/line_correlation.h>

/* Only for a flat profile. */
static struct instance *function_instance(struct line_counter *to,
					  const struct function_range *range)
{
	struct debug_info *info = to->correlation->info;
	struct instance **known = &to->by_range[range - info->index.ranges.items];
	const char *name;

	if (!*known && to->correlation->policy->adds_clones)
		*known = clone_set_instance(&to->clones, info, range);
	else if (!*known && (name = debug_info_name(info, range)))
		*known = source_profile_function(to->profile, name);
	return *known;
}

/* The instance of @position's scope. It and all its callers gain @total. */
static struct instance *enter(struct line_counter *to, const struct position *position, u64 total)
{
	const struct source_policy *policy = to->correlation->policy;
	struct position call = position_to_caller(position);
	const char *name = position->scope->name;
	struct recent_scope *recent =
		&to->recent[(uintptr_t)position->scope / sizeof(struct scope) % RECENT_SCOPES];
	struct instance *instance;

	if (policy->adds_clones && clone_is_rejoined(position->scope))
		return enter(to, &call, total);
	if (to->callee) {
		instance = to->instance;
	} else if (recent->scope == position->scope) {
		instance = recent->instance;
		if (total && call.scope)
			enter(to, &call, total);
	} else if (!call.scope) {
		instance = function_instance(to, position->scope->range);
	} else if ((instance = enter(to, &call, total))) {
		instance = instance_inlined(instance, source_policy_locate(policy, &call), name);
	}
	if (!instance)
		return NULL;
	*recent = (struct recent_scope){ position->scope, instance };
	accumulate(&instance->total, total);
	return instance;
}

static struct source_line *line_at(struct line_counter *to, const struct position *position,
				   u64 total)
{
	struct instance *instance = enter(to, position, total);

	return instance ? instance_line(instance,
					source_policy_locate(to->correlation->policy, position)) :
			  NULL;
}

static struct error *locate(const struct line_counter *to, u64 address, struct position *position)
{
	*position = (struct position){};
	return to->callee && !to->instance ?
		       NULL :
		       debug_info_locate(to->correlation->info, address, position);
}

/* llvm-profgen's totals are in bytes, but those of contexts are in instructions. */
static struct error *count_instruction(struct line_counter *to, const struct instruction *insn,
				       u64 count)
{
	const struct correlation *correlation = to->correlation;
	struct coverage *coverage = correlation->coverage;
	struct position position;
	struct error *err = locate(to, insn->address, &position);

	accumulate(position.scope ? &coverage->located : &coverage->unlocated, count);
	if (err || !position.scope)
		return err;
	if (correlation->info->index.units.items[position.unit].is_bare)
		accumulate(&coverage->bare, count);

	struct source_line *line =
		line_at(to, &position, saturating_multiply(count, to->callee ? 1 : insn->size));
	u32 factor = correlation->policy->duplication_factor(position.discriminator);

	if (!line)
		return &error_no_memory;
	if (correlation->settings->leading_ip_only)
		accumulate(&line->count, count);
	else
		line->count = max(line->count, saturating_multiply(count, factor));
	return NULL;
}

static bool lists_targets(const struct correlation *correlation, u64 address)
{
	if (correlation->policy->targets != TARGETS_INDIRECT)
		return correlation->policy->targets == TARGETS_ALL;

	const struct instruction *insn = code_at(correlation->code, address);

	return insn && (insn->kind == INSN_INDIRECT_CALL || insn->kind == INSN_INDIRECT_JUMP);
}

/* llvm-profgen files a head count under the whole discriminator, unlike the callee's lines. */
static struct instance *callee_instance(struct line_counter *to, const struct position *call,
					const struct function_range *entry)
{
	struct location call_site = {};

	if (!to->callee)
		return function_instance(to, entry);
	if (call->scope)
		call_site = (struct location){
			source_policy_locate(to->correlation->policy, call).offset,
			call->discriminator
		};

	const char *name = debug_info_name(to->correlation->info, entry);

	return name ? to->callee(to->context, call_site, name) : NULL;
}

static struct error *count_call(struct line_counter *to, const struct raw_count *branch)
{
	const struct source_policy *policy = to->correlation->policy;
	struct debug_info *info = to->correlation->info;
	const struct function_range *entry = function_index_find(&info->index, branch->key.to);
	struct position position;
	struct error *err;

	if (!entry || entry->start != branch->key.to || !(entry->is_entry || policy->adds_clones))
		return NULL;
	if ((err = locate(to, branch->key.from, &position)))
		return err;
	if (policy->adds_clones && !clone_is_entered(info, entry, position.scope))
		return NULL;

	struct instance *callee = callee_instance(to, &position, entry);

	if (!callee)
		return &error_no_memory;
	accumulate(&callee->head, branch->count);
	if (!position.scope || !lists_targets(to->correlation, branch->key.from))
		return NULL;

	struct source_line *line = line_at(to, &position, 0);

	if (line)
		source_line_add_target(line, callee->name, branch->count);
	return NULL;
}

struct error *line_counter_add(struct line_counter *to, const struct raw_profile *raw,
			       enum zero_fill fill)
{
	range_count_vector sum __vector = {};
	struct error *err;

	range_sum(&raw->ranges, to->correlation->index, fill, &sum);
	vector_for_each(range, &sum)
		code_for_each(insn, to->correlation->code, range->start, range->end)
			if ((err = count_instruction(to, insn, range->count)))
				return err;
	table_for_each(branch, &raw->branches)
		if ((err = count_call(to, branch)))
			return err;
	return NULL;
}

struct error *lines_correlate(const struct correlation *correlation, const struct raw_profile *raw,
			      struct source_profile *profile)
{
	struct instance **by_range __free =
		memory_calloc(correlation->info->index.ranges.count + 1, sizeof(struct instance *));
	struct line_counter to = { correlation, .profile = profile, .by_range = by_range };
	struct error *err = by_range ? line_counter_add(&to, raw, correlation_fill(correlation)) :
				       &error_no_memory;

	if (!err)
		clone_set_merge(&to.clones, correlation->info, correlation->policy, profile,
				&correlation->coverage->shadowed);
	clone_set_deinit(&to.clones);
	return err;
}

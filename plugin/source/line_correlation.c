// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/line_correlation.h>
#include <profgen/symbols/demangle.h>

#include "silent_callers.h"

#define HOT_LOOP_TURNS 16

/* Only for a flat profile. */
static struct instance *function_instance(struct line_counter *to,
					  const struct function_range *range)
{
	struct debug_info *info = to->correlation->info;
	struct instance **known = &to->by_range[function_index_slot(&info->index, range)];

	if (!*known && to->correlation->policy->adds_clones)
		*known = clone_set_instance(&to->clones, info, to->correlation->policy, range);
	else if (!*known)
		*known = source_profile_function(to->profile, debug_info_name(info, range), NULL);
	return *known;
}

static struct location location_of(const struct line_counter *to, const struct position *position)
{
	const struct correlation *correlation = to->correlation;
	struct location location = source_policy_locate(correlation->policy, position);

	if (correlation->policy->adds_clones && !position->scope->declaration_line)
		location.offset = (position->line -
				   debug_info_first_line(correlation->info, position->scope)) &
				  0xffff;
	return location;
}

static bool is_by_clang(const struct debug_info *info, const struct scope *scope)
{
	return strstr(info->index.units.items[scope->range->unit].producer ?: "", "clang version");
}

static struct instance *inlined_instance(struct line_counter *to, struct instance *caller,
					 const struct scope *scope, struct location call_site)
{
	const struct source_policy *policy = to->correlation->policy;
	struct debug_info *info = to->correlation->info;
	const char *name = policy->by_symbols ? demangle_base_variant(&info->strings, scope->name) :
						scope->name;
	size_t before = caller->inlined.count;
	struct instance *instance = instance_inlined(caller, call_site, name);

	if (caller->inlined.count == before)
		return instance;
	if (policy->adds_clones)
		clone_set_note_inlined(&to->clones, info, scope, instance);
	else if (scope->is_imported && !to->callee && is_by_clang(info, scope))
		vector_push(&to->imported, instance);
	return instance;
}

/* The instance of @position's scope. It and all its callers gain @total. */
static struct instance *enter(struct line_counter *to, const struct position *position, u64 total)
{
	const struct source_policy *policy = to->correlation->policy;
	struct position call = position_to_caller(position);
	struct recent_scope *recent =
		&to->recent[(uintptr_t)position->scope / sizeof(struct scope) % RECENT_SCOPES];
	struct instance *instance;

	if (policy->adds_clones && clone_is_rejoined(to->correlation->info, position->scope))
		return enter(to, &call, total);
	if (to->callee) {
		instance = to->instance;
	} else if (recent->scope == position->scope) {
		instance = recent->instance;
		if (total && call.scope)
			enter(to, &call, total);
	} else if (!call.scope) {
		instance = function_instance(to, position->scope->range);
	} else {
		instance = enter(to, &call, total);
		instance = inlined_instance(to, instance, position->scope, location_of(to, &call));
	}
	*recent = (struct recent_scope){ position->scope, instance };
	accumulate(&instance->total, total);
	return instance;
}

static struct source_line *line_at(struct line_counter *to, const struct position *position,
				   u64 total)
{
	struct instance *instance = enter(to, position, total);

	return instance_line(instance, location_of(to, position));
}

static struct error *locate(const struct line_counter *to, u64 address, struct position *position)
{
	*position = (struct position){};
	return to->callee && !to->instance ?
		       NULL :
		       debug_info_locate(to->correlation->info, address, position);
}

/* llvm-profgen's totals are in bytes, but those of contexts are in instructions. */
static void count_line(struct line_counter *to, const struct position *position,
		       const struct instruction *insn, u64 count)
{
	const struct correlation *correlation = to->correlation;
	struct source_line *line =
		line_at(to, position, saturating_multiply(count, to->callee ? 1 : insn->size));
	u32 factor = correlation->policy->duplication_factor(position->discriminator);

	if (correlation->settings->leading_ip_only)
		accumulate(&line->count, count);
	else
		line->count = max(line->count, saturating_multiply(count, factor));
}

/* Nothing tells which of the functions that share some code ran, so each gets its counts. */
static const struct function_range *next_folded(const struct line_counter *to,
						const struct function_range *range)
{
	return range->is_shared && !to->callee ?
		       function_index_next_folded(&to->correlation->info->index, range) :
		       NULL;
}

static bool is_bare(const struct correlation *correlation, const struct position *position)
{
	if (correlation->policy->adds_clones &&
	    !debug_info_first_line(correlation->info, position->scope))
		return true;
	return correlation->info->index.units.items[position->unit].is_bare;
}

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
	if (is_bare(correlation, &position))
		accumulate(&coverage->bare, count);
	for (const struct function_range *range = position.scope->range;;) {
		if (position.scope)
			count_line(to, &position, insn, count);
		if (!(range = next_folded(to, range)) ||
		    (err = debug_info_locate_in(correlation->info, range, insn->address,
						&position)))
			return err;
	}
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
	return to->callee(to->context, call_site, debug_info_name(to->correlation->info, entry));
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

	accumulate(&callee->head, branch->count);
	while ((entry = next_folded(to, entry)))
		accumulate(&function_instance(to, entry)->head, branch->count);
	if (!position.scope || !lists_targets(to->correlation, branch->key.from))
		return NULL;
	for (const struct function_range *range = position.scope->range;;) {
		if (position.scope)
			source_line_add_target(line_at(to, &position, 0), callee->name,
					       branch->count);
		if (!(range = next_folded(to, range)) ||
		    (err = debug_info_locate_in(info, range, branch->key.from, &position)))
			return err;
	}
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

/* Raises the lines of a one-block loop to @least. Gives their highest count, and @test's. */
static struct error *raise_loop(struct line_counter *to, const struct instruction *test, u64 least,
				u64 *highest, u64 *test_count)
{
	struct position position;
	struct source_line *line;
	struct error *err;

	code_for_each(insn, to->correlation->code, instruction_target(test),
		      instruction_end(test)) {
		if ((err = locate(to, insn->address, &position)))
			return err;
		if (!position.scope || !position.line)
			continue;
		line = line_at(to, &position, saturating_multiply(least, insn->size));
		line->count = max(line->count, least);
		*highest = max(*highest, line->count);
		if (insn->address == test->address)
			*test_count = line->count;
	}
	return NULL;
}

static struct error *mend_loop(struct line_counter *to, const struct instruction *test)
{
	u64 highest = 0, test_count = UINT64_MAX;
	struct error *err = raise_loop(to, test, 0, &highest, &test_count);

	return err || test_count >= highest / 2 ?
		       err :
		       raise_loop(to, test, highest, &highest, &test_count);
}

/*
 * rustc's vectorised loops have no instructions with the lines of the iterator. LLVM would conclude
 * that the loop never repeats, and not vectorise it again. The scalar copy has all the lines.
 */
static struct error *mend_rust_loops(struct line_counter *to)
{
	const struct function_index *index = to->correlation->index;
	struct error *err;

	vector_for_each(range, &index->ranges) {
		u64 block = range->start;

		if (!to->by_range[function_index_slot(index, range)] ||
		    !unit_is_rust(&index->units.items[range->unit]))
			continue;
		code_for_each(insn, to->correlation->code, range->start, range->end) {
			if (insn->kind == INSN_CONDITIONAL && insn->reach < 0 &&
			    instruction_target(insn) >= block && (err = mend_loop(to, insn)))
				return err;
			if (instruction_ends_block(insn))
				block = instruction_end(insn);
		}
	}
	return NULL;
}

static bool has_hot_loop(const struct instance *instance)
{
	vector_for_each(line, &instance->lines)
		if (instance->lines.items[0].count &&
		    line->count / HOT_LOOP_TURNS > instance->lines.items[0].count)
			return true;
	return false;
}

/*
 * ThinLTO optimises a function in its own unit before others import it. If it has no record there,
 * its loops are rotated first, and clang 22 then concludes from the counts that they never repeat.
 */
static void outline_imported_loops(struct line_counter *to)
{
	vector_filter(&to->imported, instance,
		      has_hot_loop(*instance) &&
			      !source_profile_find(to->profile, (*instance)->name, NULL));
	vector_for_each(instance, &to->imported) {
		struct instance *function =
			source_profile_function(to->profile, (*instance)->name, NULL);

		instance_merge(function, *instance, 0);
		accumulate(&function->head, (*instance)->lines.items[0].count);
	}
}

struct statement {
	struct statement_key {
		struct instance *instance;
		struct location location;
	} key;
	u64 count;
};

typedef TABLE(struct statement) statement_table;

static void count_statement(struct line_counter *to, statement_table *statements,
			    const struct position *start, u64 count)
{
	struct statement_key key = { enter(to, start, 0), location_of(to, start) };
	struct statement *statement = table_get(statements, &key);
	u32 factor = to->correlation->policy->duplication_factor(start->discriminator);

	statement->count = max(statement->count, saturating_multiply(count, factor));
}

/*
 * An instruction that was hoisted, or merged with another line's, runs more often than its line
 * did. GCC's mark of the statement's start stays in its block, so that sets a bound.
 */
static struct error *bound_by_statements(struct line_counter *to, const struct raw_profile *raw)
{
	const struct correlation *correlation = to->correlation;
	statement_table statements __cleanup(table_deinit) = {};
	range_count_vector sum __vector = {};
	position_vector starts __vector = {};
	struct position code;
	struct error *err;

	range_sum(&raw->ranges, correlation->index, correlation_fill(correlation), &sum);
	vector_for_each(range, &sum) {
		code_for_each(insn, correlation->code, range->start, range->end) {
			if ((err = locate(to, insn->address, &code)))
				return err;
			if (!code.scope || code.scope->range->is_shared)
				continue;
			debug_info_statements(correlation->info, &code, insn->address, &starts);
			vector_for_each(start, &starts)
				count_statement(to, &statements, start, range->count);
		}
	}
	table_for_each(statement, &statements) {
		struct source_line *line =
			instance_find_line(statement->key.instance, statement->key.location);

		if (line)
			line->count = min(line->count, statement->count);
	}
	return NULL;
}

static struct error *count_flat(struct line_counter *to, const struct raw_profile *raw)
{
	const struct correlation *correlation = to->correlation;
	struct raw_profile implied __cleanup(raw_profile_deinit) = {};
	struct error *err = line_counter_add(to, raw, correlation_fill(correlation));

	if (err || correlation->settings->leading_ip_only)
		return err;
	if (correlation->policy->by_statements && (err = bound_by_statements(to, raw)))
		return err;
	outline_imported_loops(to);
	if (!correlation->policy->absent_is_cold)
		return mend_rust_loops(to);
	silent_callers_find(correlation->code, correlation->index, raw, &implied);
	return line_counter_add(to, &implied, FILL_NOTHING);
}

struct error *lines_correlate(const struct correlation *correlation, const struct raw_profile *raw,
			      struct source_profile *profile)
{
	struct instance **by_range __free = memory_calloc(
		function_index_slots(&correlation->info->index) + 1, sizeof(struct instance *));
	struct line_counter to = { correlation, .profile = profile, .by_range = by_range };
	struct error *err = count_flat(&to, raw);

	if (!err && correlation->policy->adds_clones)
		clone_set_merge(&to.clones, correlation->info, correlation->policy, profile,
				&correlation->coverage->unread);
	clone_set_deinit(&to.clones);
	vector_deinit(&to.imported);
	return err;
}

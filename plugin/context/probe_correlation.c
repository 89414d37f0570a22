// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/context/probe_correlation.h>

#include "tail_calls.h"

/* The node that the probes of one scope have in the context in hand. */
struct scope_context {
	const struct probe_scope *key;
	struct context *context;
	bool has_zeros;
};

/* Where the counts go: a flat profile, or else a tree. */
struct probe_counter {
	const struct correlation *correlation;
	struct source_profile *profile;
	struct context_tree *tree;
	struct tail_calls tails;
	/* The context in hand. */
	u64_vector calls;
	TABLE(struct scope_context) scopes;
	context_path path;
};

static void counter_deinit(struct probe_counter *to)
{
	tail_calls_deinit(&to->tails);
	vector_deinit(&to->calls);
	table_deinit(&to->scopes);
	vector_deinit(&to->path);
}

static struct location location_of(const struct probe *probe)
{
	return (struct location){ probe->index, probe->discriminator };
}

/* The name that a branch to @address calls, or NULL. The compiler goes by that of the probes. */
static const char *callee_name(const struct correlation *correlation, u64 address)
{
	const struct function_range *entry = function_index_entry(correlation->index, address);
	const struct probe_map *map = &correlation->probes;
	const char *name = entry ? function_of(correlation->index, entry)->key.name : NULL;
	const struct probe *first = entry ? probe_map_first(map, entry) : NULL;

	if (!first)
		return name;
	vector_for_each_match(probe, &map->by_address,
			      compare_to_range((*probe)->address, entry->start, entry->end))
		if (probe_outermost(*probe)->name == name)
			return name;
	return probe_outermost(first)->name;
}

/* The flat instance of @scope. It and all its callers gain @total. */
static struct instance *enter(struct probe_counter *to, const struct probe_scope *scope, u64 total)
{
	struct instance *instance;

	if (!scope->call_index)
		instance = source_profile_function(to->profile, scope->name, NULL);
	else
		instance = instance_inlined(enter(to, scope->parent, total),
					    (struct location){ scope->call_index, 0 }, scope->name);
	instance->checksum = scope->checksum;
	accumulate(&instance->total, total);
	return instance;
}

/* The compiler cannot follow a context through a call that has lost its probe. */
static void append_frames(context_path *path, const struct probe_scope *scope, u32 index)
{
	if (scope->parent && !scope->call_index)
		path->count = 0;
	else if (scope->parent)
		append_frames(path, scope->parent, scope->call_index);
	vector_push(path, (struct context_frame){ .name = scope->name, .location.offset = index });
}

static void make_path(struct probe_counter *to, const struct probe *leaf)
{
	size_t known = to->calls.count;

	tail_calls_bridge(&to->tails, &to->calls, leaf->address);
	to->path.count = 0;
	vector_for_each(address, &to->calls) {
		const struct probe *call = probe_map_call(&to->correlation->probes, *address);

		if (call)
			append_frames(&to->path, call->scope, call->index);
		else
			to->path.count = 0;
	}
	to->calls.count = known;
	append_frames(&to->path, leaf->scope, 0);
	to->path.count--;
	context_path_shorten(&to->path, to->correlation->settings->contexts.limits);
	vector_push(&to->path, (struct context_frame){ .name = leaf->scope->name });
}

static struct scope_context *context_of(struct probe_counter *to, const struct probe *probe)
{
	struct scope_context *known = table_get(&to->scopes, &probe->scope);

	if (known->context)
		return known;
	make_path(to, probe);
	known->context = context_at(to->tree, &to->path);
	context_instance(known->context)->checksum = probe->scope->checksum;
	if (probe->scope->parent)
		known->context->instance->attributes |= INSTANCE_WAS_INLINED;
	return known;
}

/* A probe that is left out of the profile is one that was optimised away, not one that is cold. */
static void add_zeros(const struct probe_map *map, struct scope_context *known)
{
	const struct probe_scope *scope = known->key;

	for (size_t i = scope->first; !known->has_zeros && i < scope->first + scope->count; i++)
		instance_line(known->context->instance, location_of(&map->probes.items[i]));
	known->has_zeros = true;
}

/* No branch shows an inlined call, so its count is that of the callee's entry. */
static void add_inlined_call(const struct context *context, const struct probe *probe, u64 count)
{
	if (probe->index != ENTRY_PROBE || !probe->scope->parent || !context->parent->parent)
		return;

	struct instance *caller = context_instance(context->parent);

	caller->checksum = probe->scope->parent->checksum;
	instance_add_call(caller, context->call_site, context->name, count);
}

/* The copies of a probe add up. In a context, a call probe is counted from its branch instead. */
static void count_probe(struct probe_counter *to, const struct probe *probe, u64 count)
{
	struct instance *instance;

	if (to->tree && probe->is_call)
		return;
	if (to->tree) {
		struct scope_context *known = context_of(to, probe);

		add_zeros(&to->correlation->probes, known);
		add_inlined_call(known->context, probe, count);
		instance = known->context->instance;
		accumulate(&instance->total, count);
	} else {
		instance = enter(to, probe->scope, count);
	}

	struct source_line *line = instance_line(instance, location_of(probe));

	accumulate(&line->count, count);
	if (probe->index == ENTRY_PROBE)
		accumulate(&instance->head, count);
}

static void count_range(struct probe_counter *to, const struct range_count *range)
{
	const struct correlation *correlation = to->correlation;
	const struct probe_map *map = &correlation->probes;
	const struct function_range *function =
		function_index_find(correlation->index, range->start);
	struct coverage *coverage = correlation->coverage;
	bool has_probes = function && probe_map_first(map, function);
	bool lacks_size = has_probes && to->tree && correlation_needs_sizes(correlation) &&
			  !function_index_describes(correlation_dwarf(correlation), range->start);
	size_t at = probe_map_from(map, range->start);

	code_for_each(insn, correlation->code, range->start, range->end) {
		accumulate(has_probes ? &coverage->located : &coverage->unlocated, range->count);
		if (lacks_size)
			accumulate(&coverage->bare, range->count);
		for (; at < map->by_address.count &&
		       map->by_address.items[at]->address <= insn->address;
		     at++)
			if (map->by_address.items[at]->address == insn->address)
				count_probe(to, map->by_address.items[at], range->count);
	}
}

static void count_call(struct probe_counter *to, const struct raw_count *branch)
{
	const struct probe *call = probe_map_call(&to->correlation->probes, branch->key.from);
	const char *callee = call ? callee_name(to->correlation, branch->key.to) : NULL;
	struct instance *instance;
	struct source_line *line;

	if (!call || (!callee && !to->tree))
		return;
	if (to->tree) {
		instance = context_of(to, call)->context->instance;
		instance_add_call(instance, (struct location){ call->index, 0 }, NULL,
				  branch->count);
	} else {
		instance = enter(to, call->scope, 0);
	}
	if (!callee)
		return;
	line = instance_line(instance,
			     (struct location){ call->index, to->tree ? call->discriminator : 0 });
	source_line_add_target(line, callee, branch->count);
}

static void count_profile(struct probe_counter *to, const struct raw_profile *raw,
			  enum zero_fill fill)
{
	range_count_vector sum __vector = {};

	range_sum(&raw->ranges, to->correlation->index, fill, &sum);
	vector_for_each(range, &sum)
		count_range(to, range);
	table_for_each(branch, &raw->branches)
		count_call(to, branch);
}

void probes_correlate(const struct correlation *correlation, const struct raw_profile *raw,
		      struct source_profile *profile)
{
	struct probe_counter to = { correlation, .profile = profile };

	count_profile(&to, raw, correlation_fill(correlation));
}

static void enter_context(struct probe_counter *to, const raw_contexts *contexts,
			  const struct raw_context *context)
{
	to->calls.count = 0;
	table_deinit(&to->scopes);
	raw_contexts_path(contexts, context, &to->path);
	vector_for_each(frame, &to->path) {
		tail_calls_bridge(&to->tails, &to->calls, frame->address);
		vector_push(&to->calls, frame->address);
	}
}

void probes_correlate_contexts(const struct correlation *correlation, const raw_contexts *contexts,
			       struct context_tree *tree)
{
	const struct context_settings *settings = &correlation->settings->contexts;
	struct probe_counter to __cleanup(counter_deinit) = { correlation, .tree = tree };

	if (settings->infer_missing_frames)
		tail_calls_init(&to.tails, contexts, correlation->code, correlation->index,
				settings->search_depth);
	table_for_each(context, contexts) {
		if (raw_profile_is_empty(&context->raw))
			continue;
		enter_context(&to, contexts, context);
		count_profile(&to, &context->raw, FILL_NOTHING);
	}
}

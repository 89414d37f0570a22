// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/source_profile.h>

struct instance *instance_create(const char *name)
{
	struct instance *instance = memory_calloc(1, sizeof(*instance));

	instance->name = name;
	return instance;
}

void instance_destroy(struct instance *instance)
{
	if (!instance)
		return;
	vector_for_each(line, &instance->lines)
		vector_deinit(&line->targets);
	vector_deinit(&instance->lines);
	vector_for_each(inlined, &instance->inlined)
		instance_destroy(*inlined);
	vector_deinit(&instance->inlined);
	vector_deinit(&instance->context);
	free(instance);
}

void source_profile_deinit(struct source_profile *profile)
{
	vector_for_each(function, &profile->functions)
		instance_destroy(*function);
	vector_deinit(&profile->functions);
	table_deinit(&profile->by_name);
	vector_deinit(&profile->symbol_list);
	string_pool_deinit(&profile->strings);
}

struct instance *source_profile_find(const struct source_profile *profile, const char *name,
				     const char *file)
{
	struct profiled_function wanted = { .key = { name, file } };
	const struct profiled_function *row = table_find(&profile->by_name, &wanted.key);

	return row ? row->instance : NULL;
}

void source_profile_adopt(struct source_profile *profile, struct instance *function)
{
	struct profiled_function wanted = { .key = { function->name, function->file } };

	vector_push(&profile->functions, function);
	table_get(&profile->by_name, &wanted.key)->instance = function;
}

struct instance *source_profile_function(struct source_profile *profile, const char *name,
					 const char *file)
{
	struct instance *function = source_profile_find(profile, name, file);

	if (function)
		return function;
	function = instance_create(name);
	function->file = file;
	source_profile_adopt(profile, function);
	return function;
}

void source_profile_add(struct source_profile *profile, const struct instance *function)
{
	instance_merge(source_profile_function(profile, function->name, NULL), function, 0);
}

static int inlined_order(const struct instance *instance, struct location call_site,
			 const char *name)
{
	return location_order(instance->call_site, call_site) ?:
		       instance->name == name		      ? 0 :
								strcmp(instance->name, name);
}

static size_t inlined_index(const struct instance *caller, struct location call_site,
			    const char *name)
{
	return vector_bisect(&caller->inlined, item, inlined_order(*item, call_site, name) < 0);
}

struct instance *instance_inlined(struct instance *caller, struct location call_site,
				  const char *name)
{
	size_t at = inlined_index(caller, call_site, name);

	if (at < caller->inlined.count &&
	    !inlined_order(caller->inlined.items[at], call_site, name))
		return caller->inlined.items[at];

	struct instance *instance = instance_create(name);

	instance->call_site = call_site;
	vector_insert(&caller->inlined, at, instance);
	return instance;
}

struct source_line *instance_line(struct instance *instance, struct location location)
{
	size_t at =
		vector_bisect(&instance->lines, line, location_order(line->location, location) < 0);
	bool known = at < instance->lines.count &&
		     !location_order(instance->lines.items[at].location, location);

	if (!known)
		vector_insert(&instance->lines, at, (struct source_line){ .location = location });
	return &instance->lines.items[at];
}

struct source_line *instance_find_line(const struct instance *instance, struct location location)
{
	return vector_find(&instance->lines, line, location_order(line->location, location));
}

struct call_target *source_line_target(const struct source_line *line, const char *name)
{
	vector_for_each(target, &line->targets)
		if (target->name == name)
			return target;
	return NULL;
}

void source_line_add_target(struct source_line *line, const char *name, u64 count)
{
	struct call_target *target = source_line_target(line, name);

	if (target)
		accumulate(&target->count, count);
	else
		vector_push(&line->targets, (struct call_target){ name, count });
}

void instance_add_call(struct instance *caller, struct location call_site, const char *callee,
		       u64 count)
{
	struct source_line *line = instance_line(caller, call_site);

	accumulate(&line->count, count);
	accumulate(&caller->total, count);
	if (callee)
		source_line_add_target(line, callee, count);
}

/* Returns the count that the line lost. It goes too, if none is left. */
static u64 remove_calls(struct instance *caller, struct source_line *line, const char *callee)
{
	const struct call_target *calls = source_line_target(line, callee);
	u64 count = calls ? min(calls->count, line->count) : 0;

	vector_filter(&line->targets, target, target->name != callee);
	line->count -= count;
	if (!line->count) {
		vector_deinit(&line->targets);
		vector_filter(&caller->lines, other, other != line);
	}
	return count;
}

void instance_inline(struct instance *caller, struct location call_site, struct instance *callee)
{
	struct source_line *line = instance_find_line(caller, call_site);
	size_t at = inlined_index(caller, call_site, callee->name);

	vector_insert(&caller->inlined, at, callee);
	callee->call_site = call_site;
	accumulate(&caller->total, callee->total);
	if (line) {
		u64 calls = remove_calls(caller, line, callee->name);

		caller->total -= min(caller->total, calls);
	}
}

void instance_raise_to_calls(struct instance *instance)
{
	vector_for_each(line, &instance->lines) {
		u64 calls = 0;

		vector_for_each(target, &line->targets)
			accumulate(&calls, target->count);
		line->count = max(line->count, calls);
	}
}

static struct location without_bits(struct location location, u32 bits)
{
	return (struct location){ location.offset, location.discriminator & ~bits };
}

void instance_merge(struct instance *into, const struct instance *from, u32 cleared_bits)
{
	into->checksum = into->checksum ?: from->checksum;
	accumulate(&into->total, from->total);
	accumulate(&into->head, from->head);
	vector_for_each(line, &from->lines) {
		struct source_line *sum =
			instance_line(into, without_bits(line->location, cleared_bits));

		accumulate(&sum->count, line->count);
		vector_for_each(target, &line->targets)
			source_line_add_target(sum, target->name, target->count);
	}
	vector_for_each(inlined, &from->inlined) {
		size_t before = into->inlined.count;
		struct instance *sum = instance_inlined(
			into, without_bits((*inlined)->call_site, cleared_bits), (*inlined)->name);

		instance_merge(sum, *inlined, cleared_bits);
		if (into->inlined.count > before)
			sum->attributes = (*inlined)->attributes;
	}
}

struct removal {
	bool (*unwanted)(const struct instance *, u64);
	u64 argument;
	bool inlined_too;
};

static bool survives(struct instance *instance, const struct removal *removal)
{
	if (removal->unwanted(instance, removal->argument)) {
		instance_destroy(instance);
		return false;
	}
	if (removal->inlined_too)
		vector_filter(&instance->inlined, inlined, survives(*inlined, removal));
	return true;
}

void source_profile_remove(struct source_profile *profile,
			   bool (*unwanted)(const struct instance *, u64), u64 argument,
			   bool inlined_too)
{
	const struct removal removal = { unwanted, argument, inlined_too };

	table_for_each(row, &profile->by_name)
		if (row->instance && unwanted(row->instance, argument))
			row->instance = NULL;
	vector_filter(&profile->functions, function, survives(*function, &removal));
}

void instance_sum_totals(struct instance *instance)
{
	instance->total = 0;
	vector_for_each(line, &instance->lines)
		accumulate(&instance->total, line->count);
	vector_for_each(inlined, &instance->inlined) {
		instance_sum_totals(*inlined);
		accumulate(&instance->total, (*inlined)->total);
	}
}

static int target_order(const void *left, const void *right)
{
	const struct call_target *a = left, *b = right;

	return compare(b->count, a->count) ?: strcmp(a->name, b->name);
}

static void sort_targets(struct instance *instance)
{
	vector_for_each(line, &instance->lines)
		if (line->targets.count > 1)
			vector_sort(&line->targets, target_order);
	vector_for_each(inlined, &instance->inlined)
		sort_targets(*inlined);
}

static int function_order(const void *left, const void *right)
{
	const struct instance *a = *(struct instance *const *)left,
			      *b = *(struct instance *const *)right;

	return first_of(compare(b->total, a->total), context_path_order(&a->context, &b->context),
			strcmp(a->name, b->name), strcmp(a->file ?: "", b->file ?: ""));
}

void source_profile_sort(struct source_profile *profile)
{
	vector_sort(&profile->functions, function_order);
	vector_for_each(function, &profile->functions)
		sort_targets(*function);
}

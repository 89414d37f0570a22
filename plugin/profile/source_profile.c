// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source_profile.h>

static struct instance *instance_create(const char *name, struct location call_site)
{
	struct instance *instance = calloc(1, sizeof(*instance));

	if (instance)
		*instance = (struct instance){ .name = name, .call_site = call_site };
	return instance;
}

static void instance_destroy(struct instance *instance)
{
	vector_for_each(line, &instance->lines)
		vector_deinit(&line->targets);
	vector_deinit(&instance->lines);
	vector_for_each(inlined, &instance->inlined)
		instance_destroy(*inlined);
	vector_deinit(&instance->inlined);
	free(instance);
}

void source_profile_deinit(struct source_profile *profile)
{
	vector_for_each(function, &profile->functions)
		instance_destroy(*function);
	vector_deinit(&profile->functions);
	table_deinit(&profile->by_name);
	vector_deinit(&profile->symbol_list);
}

struct instance *source_profile_function(struct source_profile *profile, const char *name)
{
	struct profiled_function wanted = { .key.name = name };
	struct profiled_function *row = table_get(&profile->by_name, &wanted.key);

	if (!row)
		return NULL;
	if (!row->instance) {
		row->instance = instance_create(name, (struct location){});
		if (row->instance && !vector_push(&profile->functions, row->instance))
			free(take(row->instance));
	}
	return row->instance;
}

static int location_order(struct location a, struct location b)
{
	return compare(a.offset, b.offset) ?: compare(a.discriminator, b.discriminator);
}

static int inlined_order(const struct instance *instance, struct location call_site,
			 const char *name)
{
	return location_order(instance->call_site, call_site) ?:
		       instance->name == name		      ? 0 :
								strcmp(instance->name, name);
}

struct instance *instance_inlined(struct instance *caller, struct location call_site,
				  const char *name)
{
	size_t at =
		vector_bisect(&caller->inlined, item, inlined_order(*item, call_site, name) < 0);

	if (at < caller->inlined.count &&
	    !inlined_order(caller->inlined.items[at], call_site, name))
		return caller->inlined.items[at];

	struct instance *instance = instance_create(name, call_site);

	if (instance && !vector_insert(&caller->inlined, at, instance))
		free(take(instance));
	return instance;
}

struct source_line *instance_line(struct instance *instance, struct location location)
{
	size_t at =
		vector_bisect(&instance->lines, line, location_order(line->location, location) < 0);
	bool known = at < instance->lines.count &&
		     !location_order(instance->lines.items[at].location, location);

	if (!known &&
	    !vector_insert(&instance->lines, at, (struct source_line){ .location = location }))
		return NULL;
	return &instance->lines.items[at];
}

bool source_line_add_target(struct source_line *line, const char *name, u64 count)
{
	vector_for_each(target, &line->targets) {
		if (target->name == name) {
			accumulate(&target->count, count);
			return true;
		}
	}
	return vector_push(&line->targets, (struct call_target){ name, count });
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

static u64 sum_totals(struct instance *instance)
{
	instance->total = 0;
	vector_for_each(line, &instance->lines)
		accumulate(&instance->total, line->count);
	vector_for_each(inlined, &instance->inlined)
		accumulate(&instance->total, sum_totals(*inlined));
	return instance->total;
}

void source_profile_sum_totals(struct source_profile *profile)
{
	vector_for_each(function, &profile->functions)
		sum_totals(*function);
}

static int target_order(const void *left, const void *right)
{
	const struct call_target *a = left, *b = right;

	return compare(b->count, a->count) ?: strcmp(a->name, b->name);
}

static void sort_targets(struct instance *instance)
{
	vector_for_each(line, &instance->lines)
		vector_sort(&line->targets, target_order);
	vector_for_each(inlined, &instance->inlined)
		sort_targets(*inlined);
}

static int function_order(const void *left, const void *right)
{
	const struct instance *a = *(struct instance *const *)left,
			      *b = *(struct instance *const *)right;

	return compare(b->total, a->total) ?: strcmp(a->name, b->name);
}

void source_profile_sort(struct source_profile *profile)
{
	vector_sort(&profile->functions, function_order);
	vector_for_each(function, &profile->functions)
		sort_targets(*function);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/source/clone_set.h>

/* Where a function is declared. Copies of one function agree on it, and namesakes do not. */
struct origin {
	const char *name, *file;
	int line;
};

/* The copies of one function, added up. */
struct family {
	struct origin origin;
	struct instance *instance;
};

struct use_of_name {
	struct {
		const char *name;
	} key;
	struct origin first;
	bool in_several_files, ran;
};

struct merger {
	struct debug_info *info;
	VECTOR(struct family) families;
	TABLE(struct use_of_name) names;
	VECTOR(struct origin) origins; /* of those names */
};

void clone_set_deinit(struct clone_set *set)
{
	table_for_each(clone, &set->clones)
		instance_destroy(clone->instance);
	table_deinit(&set->clones);
}

const char *clone_name(struct debug_info *info, const struct function_range *range)
{
	const struct symbol *symbol = image_symbol(info->image, range->start);
	const char *name = function_of(&info->index, range)->key.name;

	/* GCC gives no linkage name to a C++ function with internal linkage. */
	if (symbol && has_prefix(symbol->name, "_Z") && !has_prefix(name, "_Z"))
		name = symbol->name;
	return string_pool_add_bytes(&info->strings, name, strcspn(name, "."));
}

bool clone_is_entered(const struct debug_info *info, const struct function_range *range,
		      const struct scope *source)
{
	const struct symbol *symbol = image_symbol(info->image, range->start);

	if (!symbol || symbol->address != range->start)
		return range->is_entry;
	if (strstr(symbol->name, ".cold"))
		return false;
	return !(strstr(symbol->name, ".part.") && source && !source->parent &&
		 source->range->function == range->function);
}

bool clone_is_rejoined(const struct scope *scope)
{
	return scope->parent && scope->parent->name == scope->name &&
	       scope->call_line == scope->declaration_line;
}

struct instance *clone_set_instance(struct clone_set *set, struct debug_info *info,
				    const struct function_range *range)
{
	struct clone wanted = { .key.die = range->die.addr };
	struct clone *clone = table_get(&set->clones, &wanted.key);
	const char *name;

	if (clone && !clone->instance && (name = clone_name(info, range))) {
		clone->range = range;
		clone->instance = instance_create(name);
	}
	return clone ? clone->instance : NULL;
}

/* GCC compares only the last part of a file's path. */
static bool find_origin(struct debug_info *info, const struct function_range *range,
			struct origin *origin)
{
	const char *path = debug_info_declared_in(info, range);
	Dwarf_Die die = range->die;

	*origin = (struct origin){
		.name = clone_name(info, range),
		.file = string_pool_add(&info->strings, path_name(path)),
	};
	dwarf_decl_line(&die, &origin->line);
	return origin->name && origin->file;
}

static int origin_order(const void *left, const void *right)
{
	const struct origin *a = left, *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->file, b->file) ?: compare(a->line, b->line);
}

/* The hottest of a name first. */
static int family_order(const void *left, const void *right)
{
	const struct family *a = left, *b = right;

	return first_of(strcmp(a->origin.name, b->origin.name),
			compare(b->instance->total, a->instance->total), origin_order(a, b));
}

static void gather_families(struct merger *merger, struct clone_set *set, u32 copy_bits)
{
	VECTOR(struct family) copies __vector = {};

	table_for_each(clone, &set->clones) {
		struct family copy = { .origin = { clone->instance->name, "", 0 },
				       .instance = clone->instance };

		/* Finding the file is slow, and most functions have no copy and no namesake. */
		if (function_of(&merger->info->index, clone->range)->extents.count > 1 &&
		    !find_origin(merger->info, clone->range, &copy.origin))
			return;
		vector_push(&copies, copy);
	}
	vector_sort(&copies, origin_order);
	vector_for_each(copy, &copies) {
		if (copy == copies.items || origin_order(copy, copy - 1)) {
			if (!vector_push(&merger->families,
					 (struct family){ .origin = copy->origin }))
				return;
			vector_last(&merger->families)->instance =
				instance_create(copy->origin.name);
		}

		struct instance *sum = vector_last(&merger->families)->instance;

		if (!sum)
			return;
		instance_merge(sum, copy->instance, copy_bits);
	}
	vector_sort(&merger->families, family_order);
}

/* A namesake that never ran counts too: it must not be given the profile of one that did. */
static void find_namesakes(struct merger *merger, const struct clone_set *set)
{
	const struct function_index *index = &merger->info->index;
	bool *sampled __free = memory_calloc(index->functions.count + 1, sizeof(*sampled));

	if (!sampled)
		return;
	table_for_each(clone, &set->clones)
		sampled[clone->range->function] = true;
	vector_for_each(range, &index->ranges) {
		struct use_of_name wanted, *use;

		if (!sampled[range->function] || function_of(index, range)->extents.count == 1)
			continue;
		if (!find_origin(merger->info, range, &wanted.first))
			return;
		wanted.key.name = wanted.first.name;
		if (!(use = table_get(&merger->names, &wanted.key)))
			return;
		vector_push(&merger->origins, wanted.first);
		if (!use->first.name)
			use->first = wanted.first;
		use->in_several_files |= use->first.file != wanted.first.file;
	}
}

static void publish(struct merger *merger, struct source_profile *profile, string_vector *shadowed)
{
	vector_for_each(family, &merger->families) {
		struct use_of_name wanted = { .key.name = family->origin.name };
		struct use_of_name *use = table_find(&merger->names, &wanted.key);
		struct instance *function = family->instance;

		if (use)
			use->ran = true;
		if (use && use->in_several_files && *family->origin.file)
			function->file = family->origin.file;
		/* With an entry count of 0, GCC 12 wipes the counts of the whole function. */
		function->head = function->head ?: !!function->total;
		if (source_profile_find(profile, function->name, function->file)) {
			if (function->total)
				vector_push(shadowed, function->name);
		} else {
			source_profile_adopt(profile, take(family->instance));
		}
	}
}

/* GCC gives a function that has no record the record of a namesake in any other file. */
static void publish_idle_namesakes(const struct merger *merger, struct source_profile *profile)
{
	vector_for_each(origin, &merger->origins) {
		struct use_of_name wanted = { .key.name = origin->name };
		const struct use_of_name *use = table_find(&merger->names, &wanted.key);

		if (!use->ran || !use->in_several_files || !*origin->file ||
		    source_profile_find(profile, origin->name, origin->file))
			continue;

		struct instance *function = instance_create(origin->name);

		if (!function)
			return;
		function->file = origin->file;
		source_profile_adopt(profile, function);
	}
}

void clone_set_merge(struct clone_set *set, struct debug_info *info,
		     const struct source_policy *policy, struct source_profile *profile,
		     string_vector *shadowed)
{
	struct merger merger = { .info = info };

	gather_families(&merger, set, policy->copy_bits);
	if (policy->knows_files)
		find_namesakes(&merger, set);
	if (!memory_ran_out()) {
		publish(&merger, profile, shadowed);
		publish_idle_namesakes(&merger, profile);
	}
	vector_for_each(family, &merger.families)
		instance_destroy(family->instance);
	vector_deinit(&merger.families);
	table_deinit(&merger.names);
	vector_deinit(&merger.origins);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dwarf.h>

#include <profgen/base/path.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/source/clone_set.h>
#include <profgen/symbols/demangle.h>

/*
 * A function's record is left out if the counts that GCC would misread exceed its total divided by
 * this. The share is small, because hot code that GCC takes for cold runs several times slower.
 */
#define TOLERATED_PART 50

/* GCC compares only the last part of a file's path. */
struct origin {
	const char *name, *file;
};

struct use_of_name {
	const char *key;
	const char *first_file;
	bool in_several_files, ran;
};

/* The functions that GCC would give one record. */
struct rivalry {
	const char *key;
	const struct clone *hottest;
	u64 others; /* the total of those that are no copies of it */
};

struct merger {
	struct debug_info *info;
	const struct source_policy *policy;
	struct source_profile *profile;
	TABLE(struct use_of_name) names;
	TABLE(struct rivalry) rivalries;
	VECTOR(struct origin) origins; /* of those names */
};

void clone_set_deinit(struct clone_set *set)
{
	table_for_each(clone, &set->clones) {
		instance_destroy(clone->instance);
		vector_deinit(&clone->unmatchable);
	}
	table_deinit(&set->clones);
	vector_deinit(&set->inlined_virtuals);
}

static const char *lookup_name(struct debug_info *info, const struct source_policy *policy,
			       const char *symbol)
{
	/* A SIMD clone is _ZGV, its kind, an underscore, and then the function's own symbol. */
	if (has_prefix(symbol, "_ZGV") && strchr(symbol + 1, '_'))
		symbol = strchr(symbol + 1, '_') + 1;
	return string_pool_add_bytes(&info->strings, symbol,
				     policy->by_symbols ? gcc_lookup_length(symbol) :
							  strcspn(symbol, "."));
}

/* Whether @alias is the C1 or D1 name of the constructor or destructor whose code is in @body. */
static bool is_variant_of(const char *alias, const char *body)
{
	size_t same = 0;

	while (alias[same] && alias[same] == body[same])
		same++;
	return same && has_prefix(body, "_Z") && strchr("CDI", body[same - 1]) &&
	       alias[same] == '1' && body[same] == '2' &&
	       !strcmp(alias + same + 1, body + same + 1);
}

/*
 * The DWARF lacks the suffixes of symbols, and GCC gives no linkage name to a C++ function with
 * internal linkage.
 */
static const char *own_symbol(struct debug_info *info, const struct function_range *range)
{
	const char *name =
		demangle_base_variant(&info->strings, function_of(&info->index, range)->key.name);
	const char *mangled = NULL;

	symbol_for_each_at(symbol, &info->image->symbols, range->start) {
		if (symbol->type != STT_FUNC)
			continue;
		if (has_prefix(symbol->name, name) && strchr(".", symbol->name[strlen(name)]))
			return symbol->name;
		if (has_prefix(symbol->name, "_Z") &&
		    (!mangled || is_variant_of(mangled, symbol->name)))
			mangled = symbol->name;
	}
	return mangled && !has_prefix(name, "_Z") ? mangled : name;
}

const char *clone_record_name(struct debug_info *info, const struct source_policy *policy,
			      const struct function_range *range)
{
	return lookup_name(info, policy, own_symbol(info, range));
}

const char *clone_name(struct debug_info *info, const struct function_range *range)
{
	return clone_record_name(info, source_policy_gcc(OLDEST_GCC), range);
}

void clone_aliases(struct debug_info *info, const struct source_policy *policy,
		   const struct function_range *range, string_vector *names)
{
	if (range->is_folded)
		return;
	symbol_for_each_at(symbol, &info->image->symbols, range->start) {
		if (symbol->type != STT_FUNC)
			continue;

		const char *name = lookup_name(info, policy, symbol->name);
		bool is_known = names->count && name == *vector_last(names);

		for (const struct function_range *owner = range; owner && !is_known;
		     owner = function_index_next_folded(&info->index, owner)) {
			const char *own = clone_record_name(info, policy, owner);

			is_known = own == name || is_variant_of(name, own);
		}
		if (!is_known)
			vector_push(names, name);
	}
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

bool clone_is_rejoined(struct debug_info *info, const struct scope *scope)
{
	return scope->parent && scope->parent->name == scope->name &&
	       scope->call_line == debug_info_first_line(info, scope->parent);
}

struct instance *clone_set_instance(struct clone_set *set, struct debug_info *info,
				    const struct source_policy *policy,
				    const struct function_range *range)
{
	struct clone *clone = table_get(&set->clones, &range->die.addr);

	/* Aliases name the entry, not the cold part. */
	if (!clone->range || clone_is_entered(info, range, NULL))
		clone->range = range;
	if (!clone->instance)
		clone->instance = instance_create(clone_record_name(info, policy, range));
	return clone->instance;
}

/*
 * With -flto, GCC 12 to 15 look up an inlined C++ function that has no linkage name by a demangled
 * name, which is the DWARF's only for a plain function outside any namespace.
 */
static bool is_unmatchable(const struct debug_info *info, const struct scope *scope)
{
	Dwarf_Die die = scope->die;

	return !has_prefix(scope->name, "_Z") &&
	       has_prefix(info->index.units.items[scope->range->unit].producer ?: "",
			  "GNU GIMPLE") &&
	       (strpbrk(scope->name, "<(") || dwarf_hasattr_integrate(&die, DW_AT_specification) ||
		dwarf_hasattr_integrate(&die, DW_AT_object_pointer));
}

void clone_set_note_inlined(struct clone_set *set, const struct debug_info *info,
			    const struct scope *scope, const struct instance *instance)
{
	struct clone *clone = is_unmatchable(info, scope) ?
				      table_find(&set->clones, &scope->range->die.addr) :
				      NULL;

	if (clone)
		vector_push(&clone->unmatchable, instance);
	if (has_prefix(scope->name, "_Z") && die_number(scope->die, DW_AT_virtuality))
		vector_push(&set->inlined_virtuals, instance);
}

static bool are_copies(struct debug_info *info, const struct function_range *a,
		       const struct function_range *b)
{
	return a->function == b->function &&
	       die_number(a->die, DW_AT_decl_line) == die_number(b->die, DW_AT_decl_line) &&
	       !strcmp(path_name(debug_info_declared_in(info, a)),
		       path_name(debug_info_declared_in(info, b)));
}

static void find_rivalries(struct merger *merger, const struct clone_set *set)
{
	table_for_each(clone, &set->clones) {
		struct rivalry *rivalry = table_get(&merger->rivalries, &clone->instance->name);

		if (!rivalry->hottest || clone->instance->total > rivalry->hottest->instance->total)
			rivalry->hottest = clone;
	}
	table_for_each(clone, &set->clones) {
		struct rivalry *rivalry = table_find(&merger->rivalries, &clone->instance->name);

		if (clone != rivalry->hottest && clone->instance->total &&
		    !are_copies(merger->info, clone->range, rivalry->hottest->range))
			accumulate(&rivalry->others, clone->instance->total);
	}
}

/* Whether a GCC that guesses the counts of a function without a record does better without it. */
static bool is_harmful(const struct merger *merger, const struct clone *clone)
{
	const struct rivalry *rivalry = table_find(&merger->rivalries, &clone->instance->name);

	/* Each would get the counts of the other's lines, as two OpenMP regions would. */
	if (rivalry->others > rivalry->hottest->instance->total / TOLERATED_PART)
		return true;
	/* It would take those calls for cold. */
	vector_for_each(inlined, &clone->unmatchable)
		if ((*inlined)->total > clone->instance->total / TOLERATED_PART)
			return true;
	/*
	 * The body of a coroutine shares its record with the function that destroys it, which calls
	 * it. GCC then gives all the body's counts to that call.
	 */
	return strstr(own_symbol(merger->info, clone->range), ".Frame.");
}

/* GCC 16 discards the records of target_clones before it makes those clones. */
static bool is_target_clone(const struct debug_info *info, const struct clone *clone)
{
	const char *suffix = strchr(clone->instance->name, '.');

	return suffix && isalpha((unsigned char)suffix[1]) && !has_prefix(suffix, ".Frame.") &&
	       !strchr(function_of(&info->index, clone->range)->key.name, '.');
}

static const char *file_of(struct debug_info *info, const struct function_range *range)
{
	return string_pool_add(&info->strings, path_name(debug_info_declared_in(info, range)));
}

/* A namesake that never ran counts too: it must not be given the profile of one that did. */
static void find_namesakes(struct merger *merger, const struct clone_set *set)
{
	struct debug_info *info = merger->info;
	const struct function_index *index = &info->index;
	bool *sampled __free = memory_calloc(index->functions.count + 1, sizeof(*sampled));

	table_for_each(clone, &set->clones)
		sampled[clone->range->function] = true;
	vector_for_each(range, &index->ranges) {
		/* Finding the file is slow, and most functions have no copy and no namesake. */
		if (!sampled[range->function] || function_of(index, range)->extents.count == 1)
			continue;

		struct origin origin = { clone_record_name(info, merger->policy, range),
					 file_of(info, range) };
		struct use_of_name *use = table_get(&merger->names, &origin.name);

		vector_push(&merger->origins, origin);
		use->first_file = use->first_file ?: origin.file;
		use->in_several_files |= use->first_file != origin.file;
	}
}

static void publish(struct merger *merger, const struct clone *clone, const char *name)
{
	struct use_of_name *use = table_find(&merger->names, &name);
	const char *file =
		use && use->in_several_files ? file_of(merger->info, clone->range) : NULL;
	struct instance *sum =
		source_profile_function(merger->profile, name, file && *file ? file : NULL);

	if (use)
		use->ran = true;
	instance_merge(sum, clone->instance, merger->policy->copy_bits);
}

/* GCC inlined these on a guess of the object's type. Next time it may call them instead. */
static void publish_virtuals(const struct merger *merger, const struct clone_set *set)
{
	vector_for_each(inlined, &set->inlined_virtuals)
		if ((*inlined)->total)
			instance_merge(
				source_profile_function(merger->profile, (*inlined)->name, NULL),
				*inlined, merger->policy->copy_bits);
}

/* GCC gives a function that has no record the record of a namesake in any other file. */
static void publish_idle_namesakes(const struct merger *merger)
{
	vector_for_each(origin, &merger->origins) {
		const struct use_of_name *use = table_find(&merger->names, &origin->name);

		if (use->ran && use->in_several_files && *origin->file)
			source_profile_function(merger->profile, origin->name, origin->file);
	}
}

static u64 entry_count(const struct source_policy *policy, const struct instance *function)
{
	/* GCC 16 gives this count to the last block too, which may be a region's loop. */
	if (policy->by_symbols && strstr(function->name, "._omp_fn."))
		return 0;
	/* With an entry count of 0, GCC 12 wipes the counts of the whole function. */
	return function->head ?: !!function->total;
}

void clone_set_merge(struct clone_set *set, struct debug_info *info,
		     const struct source_policy *policy, struct source_profile *profile,
		     string_vector *unread)
{
	struct merger merger = { info, policy, .profile = profile };

	if (policy->knows_files)
		find_namesakes(&merger, set);
	if (!policy->by_symbols)
		find_rivalries(&merger, set);
	table_for_each(clone, &set->clones) {
		string_vector aliases __vector = {};
		bool is_unread = policy->by_symbols ? is_target_clone(info, clone) :
						      is_harmful(&merger, clone);

		if (is_unread && clone->instance->total)
			vector_push(unread, clone->instance->name);
		if (is_unread && !policy->absent_is_cold)
			continue;
		publish(&merger, clone, clone->instance->name);
		clone_aliases(info, policy, clone->range, &aliases);
		vector_for_each(alias, &aliases)
			publish(&merger, clone, *alias);
	}
	publish_virtuals(&merger, set);
	publish_idle_namesakes(&merger);
	vector_for_each(function, &profile->functions)
		(*function)->head = entry_count(policy, *function);
	table_deinit(&merger.names);
	table_deinit(&merger.rivalries);
	vector_deinit(&merger.origins);
}

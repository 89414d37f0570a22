/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The copies that an optimiser made of functions (NAME.part.N, NAME.isra.N, and the same static
 * function in several units). GCC looks them all up by one name, so each is counted apart and they
 * are then added. A zeroed set is empty.
 */
#ifndef PROFGEN_CLONE_SET_H
#define PROFGEN_CLONE_SET_H

#include <profgen/source/source_policy.h>

struct clone {
	void *key; /* the address of its DIE */
	const struct function_range *range;
	struct instance *instance;		     /* owned */
	VECTOR(const struct instance *) unmatchable; /* inlined calls that GCC may not find */
};

struct clone_set {
	TABLE(struct clone) clones;
	VECTOR(const struct instance *) inlined_virtuals;
};

void clone_set_deinit(struct clone_set *set);

/* The symbol of the function of @range up to its first dot, pooled. */
const char *clone_name(struct debug_info *info, const struct function_range *range);

/* The same, but the name by which the GCC of @policy looks the function up. */
const char *clone_record_name(struct debug_info *info, const struct source_policy *policy,
			      const struct function_range *range);

/* Adds the other names of that code to @names, but not those of folded ranges. */
void clone_aliases(struct debug_info *info, const struct source_policy *policy,
		   const struct function_range *range, string_vector *names);

/* Whether a branch from @source, or NULL, to the start of @range is a call of its function. */
bool clone_is_entered(const struct debug_info *info, const struct function_range *range,
		      const struct scope *source);

/* Whether @scope is the split-off part of a function, inlined back into that function. */
bool clone_is_rejoined(struct debug_info *info, const struct scope *scope);

/* Finds or adds the counts of the copy that holds @range. */
struct instance *clone_set_instance(struct clone_set *set, struct debug_info *info,
				    const struct source_policy *policy,
				    const struct function_range *range);

/* Call this for each @instance that holds the counts of an inlined @scope. */
void clone_set_note_inlined(struct clone_set *set, const struct debug_info *info,
			    const struct scope *scope, const struct instance *instance);

/* Adds the copies up in @profile. Lists in @unread the functions that GCC would misread or miss. */
void clone_set_merge(struct clone_set *set, struct debug_info *info,
		     const struct source_policy *policy, struct source_profile *profile,
		     string_vector *unread);

#endif

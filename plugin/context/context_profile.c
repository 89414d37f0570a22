// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/context/context_profile.h>

#include "preinliner.h"

static void summarize(const struct context_tree *tree, struct summary *summary)
{
	struct source_profile merged __cleanup(source_profile_deinit) = {};
	struct instance **sums __free =
		memory_calloc(tree->functions.count + 1, sizeof(struct instance *));

	context_for_each(at, &tree->all) {
		struct instance **sum = &sums[(*at)->function];

		if (vector_last(&tree->all) - at >= 8) {
			const struct instance *soon = sums[at[4]->function];

			__builtin_prefetch(sums[at[8]->function]);
			if (soon)
				__builtin_prefetch(soon->lines.items);
		}
		if (!(*at)->instance)
			continue;
		*sum = *sum ?: source_profile_function(&merged, (*at)->name, NULL);
		instance_merge(*sum, (*at)->instance, 0);
	}
	summary_compute(&merged, summary);
}

/* Adds the counts of @context to the context in @tree that has just its last @depth frames. */
static void add_tail(struct context_tree *tree, const struct context *context, u64 depth,
		     bool only_if_known)
{
	context_path path __vector = {};

	context_get_path(context, depth, &path);

	struct context *tail = context_at(tree, &path);

	if (tail->instance || !only_if_known)
		instance_merge(context_instance(tail), context->instance, 0);
}

/* To trim a context that is to be inlined would undo the pre-inliner's decision. */
static void reduce_cold(struct context_tree *tree, const struct context_settings *settings,
			bool trim, u64 hot)
{
	struct context_tree merged __cleanup(context_tree_deinit) = {};
	bool bases_only = settings->preinliner && !settings->merge_cold;

	vector_for_each(item, &tree->all) {
		struct context *context = *item;

		if (!context->instance || context->instance->total >= hot ||
		    (bases_only && context->parent->parent))
			continue;
		if (settings->merge_cold)
			add_tail(&merged, context, settings->cold_depth, false);
		instance_destroy(take(context->instance));
	}
	vector_for_each(context, &merged.all)
		if ((*context)->instance)
			add_tail(tree, *context, NO_LIMIT,
				 trim && (*context)->instance->total < hot);
}

/* A context whose caller has no counts becomes a part of its function's own profile. */
static void nest(struct context *caller, struct source_profile *profile)
{
	vector_for_each(child, &caller->children) {
		nest(*child, profile);

		struct instance *callee = take((*child)->instance);

		if (!callee)
			continue;
		if (caller->instance) {
			instance_inline(caller->instance, (*child)->call_site, callee);
		} else if (source_profile_find(profile, callee->name, NULL)) {
			source_profile_add(profile, callee);
			instance_destroy(callee);
		} else {
			source_profile_adopt(profile, callee);
		}
	}
}

static void bracket(const struct context_tree *tree, struct source_profile *profile)
{
	profile->bracketed = true;
	context_for_each(context, &tree->all) {
		struct instance *instance = (*context)->instance;

		if (!instance)
			continue;
		context_get_path(*context, NO_LIMIT, &instance->context);
		vector_push(&profile->functions, instance);
		(*context)->instance = NULL;
	}
}

void context_profile_make(struct context_tree *tree, const struct context_tree *sizes,
			  const struct symbolizer_settings *all, struct source_profile *profile)
{
	const struct context_settings *settings = &all->contexts;
	bool trim_cold = all->trim_cold_profile;
	struct summary summary;

	summarize(tree, &summary);
	profile->preinlined = settings->preinliner;
	if (settings->preinliner)
		preinline(tree, sizes, &summary, all);
	if (trim_cold || settings->merge_cold)
		reduce_cold(tree, settings, trim_cold,
			    summary_hot_threshold(&summary, &all->thresholds));
	context_tree_sort(tree);
	if (settings->nested)
		nest(&tree->root, profile);
	else
		bracket(tree, profile);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/base/heap.h>
#include <profgen/context/context_sizes.h>

#include "call_order.h"
#include "preinliner.h"

struct inline_candidate {
	struct context *context;
	u64 calls, size;
};

struct preinliner {
	struct context_tree *tree;
	const struct context_tree *sizes;
	const struct inline_settings *settings;
	u64 cold, hottest;
	VECTOR(struct inline_candidate) heap;
};

static u64 size_of(const struct preinliner *preinliner, const struct context *context)
{
	return preinliner->sizes ? context_sizes_find(preinliner->sizes, context) :
				   context->instance->lines.count;
}

static bool comes_later(const struct inline_candidate *a, const struct inline_candidate *b)
{
	return first_of(compare(!a->size, !b->size), compare(a->calls, b->calls),
			compare(b->size, a->size), compare(a->context->guid, b->context->guid)) < 0;
}

static void add_callees(struct preinliner *preinliner, const struct context *caller)
{
	vector_for_each(callee, &caller->children)
		if ((*callee)->instance)
			heap_push(&preinliner->heap, comes_later,
				  (struct inline_candidate){ *callee, context_calls(*callee),
							     size_of(preinliner, *callee) });
}

static bool should_inline(const struct preinliner *preinliner,
			  const struct inline_candidate *candidate)
{
	const struct inline_settings *settings = preinliner->settings;
	bool was_inlined = candidate->context->instance->attributes & INSTANCE_WAS_INLINED;
	double cold = (double)preinliner->cold, hotness = 1;

	if (settings->replay)
		return was_inlined;
	if (candidate->calls <= preinliner->cold)
		return candidate->size < settings->cold_size;
	if (candidate->calls < preinliner->hottest)
		hotness = ((double)candidate->calls - cold) / ((double)preinliner->hottest - cold);

	double bound =
		floor((double)settings->hot_size * hotness * 100 + (double)settings->cold_size + 1);

	return (double)candidate->size <
	       bound * (was_inlined ? (double)settings->inlined_before : 1);
}

static void inline_into(struct preinliner *preinliner, const struct context *base)
{
	u64 size = size_of(preinliner, base);
	const struct inline_settings *settings = preinliner->settings;
	u64 grown = saturating_multiply(size, settings->growth);
	u64 budget = max(min(grown, settings->most_budget), settings->least_budget);

	preinliner->heap.count = 0;
	add_callees(preinliner, base);
	while (preinliner->heap.count && size < budget) {
		struct inline_candidate best = heap_pop(&preinliner->heap, comes_later);

		if (!should_inline(preinliner, &best))
			continue;
		best.context->instance->attributes |= INSTANCE_SHOULD_BE_INLINED;
		size += best.size;
		add_callees(preinliner, best.context);
	}
}

static bool is_settled(const struct context *context)
{
	return !context->instance || !context->parent->parent ||
	       context->instance->attributes & INSTANCE_SHOULD_BE_INLINED;
}

static void promote(struct preinliner *preinliner, struct context *context)
{
	while (context->heir)
		context = context->heir;
	if (!is_settled(context))
		context_promote(preinliner->tree, context);
}

/* Each function's contexts are together in @grouped. */
static void visit_functions(struct preinliner *preinliner, const context_vector *grouped)
{
	struct context_tree *tree = preinliner->tree;

	context_for_each(at, grouped) {
		promote(preinliner, *at);
		if (at < vector_last(grouped) && at[1]->function == (*at)->function)
			continue;

		const struct context *base =
			context_find(tree, &tree->root, (struct location){}, (*at)->guid);

		if (base && base->instance)
			inline_into(preinliner, base);
	}
}

void preinline(struct context_tree *tree, const struct context_tree *sizes,
	       const struct summary *summary, const struct symbolizer_settings *settings)
{
	struct preinliner preinliner = { tree, sizes, &settings->contexts.inlining,
					 summary_cold_threshold(summary, &settings->thresholds),
					 .hottest = summary_threshold(summary, 100000) };
	u64_vector order __vector = {};
	context_vector contexts __vector = {};

	call_order(tree, preinliner.cold, &order);
	context_tree_list(tree, &order, &contexts);
	visit_functions(&preinliner, &contexts);
	vector_deinit(&preinliner.heap);
	context_for_each(context, &tree->all)
		if (!is_settled(*context))
			instance_destroy(take((*context)->instance));
}

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/context/context_correlation.h>
#include <profgen/source/line_correlation.h>

struct tree_position {
	struct context_tree *tree;
	struct context *context;
};

static struct instance *callee_instance(void *argument, struct location call_site, const char *name)
{
	const struct tree_position *at = argument;

	return context_instance(context_child(at->tree, at->context, call_site, name));
}

/* No branch shows an inlined call, so its count is that of the callee's first line. */
static void infer_calls(struct context *context)
{
	vector_for_each(child, &context->children)
		infer_calls(*child);
	if (!context->instance || context->instance->head || !context->parent->parent)
		return;

	struct instance *caller = context_instance(context->parent);
	u64 calls = context_entries(context) ?: !context->instance->lines.count;

	instance_add_call(caller, context->call_site, context->name, calls);
}

/* The node of a raw context, by way of those of its callers. @nodes remembers them all. */
static struct context *node_of(struct context_tree *tree, struct context **nodes,
			       const raw_contexts *contexts, size_t index, struct string_pool *pool)
{
	const struct raw_context_key *key = &contexts->items[index].key;

	if (!index || nodes[index])
		return index ? nodes[index] : &tree->root;

	struct context *caller = node_of(tree, nodes, contexts, key->outer, pool);
	const char *name = pool ? string_pool_add(pool, key->frame.name) : key->frame.name;

	nodes[index] =
		context_child(tree, caller, contexts->items[key->outer].key.frame.location, name);
	return nodes[index];
}

struct error *lines_correlate_contexts(const struct correlation *correlation,
				       const raw_contexts *contexts, struct context_tree *tree)
{
	struct tree_position at = { .tree = tree };
	struct line_counter to = { correlation, .callee = callee_instance, .context = &at };
	struct context **nodes __free =
		memory_calloc(contexts->count + 1, sizeof(struct context *));
	struct error *err;

	table_for_each(context, contexts) {
		if (raw_profile_is_empty(&context->raw))
			continue;
		/* Names that were read from a file are in a pool of their own. */
		at.context = node_of(tree, nodes, contexts, context - contexts->items,
				     context->is_foreign ? &correlation->info->strings : NULL);
		if (context != contexts->items)
			context_instance(at.context);
		if (context->was_inlined)
			at.context->instance->attributes |= INSTANCE_WAS_INLINED;
		to.instance = at.context->instance;
		if ((err = line_counter_add(&to, &context->raw, FILL_NOTHING)))
			return err;
	}
	infer_calls(&tree->root);
	context_for_each(context, &tree->all) {
		if ((*context)->instance && correlation->settings->update_total_samples)
			instance_sum_totals((*context)->instance);
		if ((*context)->instance)
			instance_raise_to_calls((*context)->instance);
	}
	return NULL;
}

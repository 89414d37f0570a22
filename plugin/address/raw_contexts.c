// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/raw_contexts.h>

void raw_contexts_deinit(raw_contexts *contexts)
{
	table_for_each(context, contexts)
		raw_profile_deinit(&context->raw);
	table_deinit(contexts);
}

struct raw_context *raw_contexts_get(raw_contexts *contexts, const context_path *path)
{
	struct raw_context_key key = { .outer = UINT64_MAX };
	struct raw_context *context = table_get(contexts, &key);

	for (size_t i = 0; i < path->count; i++) {
		key = (struct raw_context_key){ path->items[i], context - contexts->items };
		context = table_get(contexts, &key);
	}
	return context;
}

void raw_contexts_path(const raw_contexts *contexts, const struct raw_context *context,
		       context_path *path)
{
	const struct raw_context *empty = contexts->items;
	size_t depth = 0;

	for (const struct raw_context *at = context; at != empty; at = &empty[at->key.outer])
		depth++;
	vector_reserve(path, depth);
	path->count = depth;
	for (; depth; context = &empty[context->key.outer])
		path->items[--depth] = context->key.frame;
}

void raw_contexts_seal(raw_contexts *contexts)
{
	table_for_each(context, contexts)
		raw_profile_seal(&context->raw);
}

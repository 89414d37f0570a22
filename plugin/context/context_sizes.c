// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/context/context_sizes.h>
#include <profgen/source/source_policy.h>

static struct context *enter_scope(struct context_tree *sizes, const struct scope *scope,
				   bool by_probes)
{
	struct context *node = context_child(sizes, &sizes->root, (struct location){}, scope->name);

	for (; scope->parent; scope = scope->parent) {
		struct location call_site = { (scope->call_line - scope->parent->declaration_line) &
						      0xffff,
					      scope->call_discriminator };

		if (by_probes)
			call_site = (struct location){ probe_index(scope->call_discriminator), 0 };
		node = context_child(sizes, node, call_site, scope->parent->name);
	}
	return node;
}

struct error *context_sizes_add_code(struct context_tree *sizes, const struct function *function,
				     struct code *code, struct debug_info *info, bool by_probes)
{
	const struct scope *last = NULL;
	struct context *node = NULL;
	struct position position;
	struct error *err;

	vector_for_each(extent, &function->extents) {
		code_for_each(insn, code, extent->start, extent->end) {
			if ((err = debug_info_locate(info, insn->address, &position)))
				return err;
			if (!position.scope)
				continue;
			if (position.scope != last)
				node = enter_scope(sizes, last = position.scope, by_probes);
			node->size += insn->size;
			node->has_size = true;
		}
	}
	return NULL;
}

/* Inlined code that has lost its call site passes for a function, but is not the whole of one. */
static bool is_stray(const struct probe *probe, const struct function_index *index)
{
	const struct function_range *range = function_index_find(index, probe->address);

	return !range || function_of(index, range)->key.name != probe_outermost(probe)->name;
}

void context_sizes_add_probes(struct context_tree *sizes, const struct probe_map *probes,
			      const struct function_index *index)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every probe has a scope */
	for (size_t i = 0; i < probes->probes.count; i += probes->probes.items[i].scope->count) {
		struct context *node = &sizes->root;
		u32 call_index = 0;

		if (is_stray(&probes->probes.items[i], index))
			continue;

		for (const struct probe_scope *scope = probes->probes.items[i].scope; scope;
		     scope = scope->parent) {
			node = context_child(sizes, node, (struct location){ call_index, 0 },
					     scope->name);
			call_index = scope->call_index;
		}
		node->has_size = true;
	}
}

u64 context_sizes_find(const struct context_tree *sizes, const struct context *context)
{
	const struct context *node = &sizes->root, *next, *best = NULL;
	struct location call_site = {};

	for (; context->parent && (next = context_find(sizes, node, call_site, context->guid));
	     context = context->parent) {
		node = next;
		best = node->has_size ? node : best;
		call_site = context->call_site;
	}
	/* It was only ever inlined elsewhere. */
	while (!best && node->children.count) {
		node = node->children.items[0];
		best = node->has_size ? node : NULL;
	}
	return best ? best->size : 0;
}

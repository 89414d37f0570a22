// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/flow/weighted_graph.h>
#include <profgen/symbols/demangle.h>

#include "function_note.h"

#define LISTED 3

struct noted_function {
	u64 key;      /* its entry */
	double share; /* of the instructions that ran, in percent */
};

static int hottest_first(const void *left, const void *right)
{
	const struct noted_function *a = left, *b = right;

	return compare(b->share, a->share) ?: compare(a->key, b->key);
}

static void list_function(struct job *job, const struct noted_function *function)
{
	struct string_pool strings __cleanup(string_pool_deinit) = {};
	struct binary *binary = job->profiled.binary;
	struct debug_info *info = binary_debug_info_if_any(binary);
	const struct function_range *range =
		info ? function_index_find(&info->index, function->key) : NULL;
	const char *file = (range ? debug_info_declared_in(info, range) : NULL) ?: "";
	const struct symbol *symbol = image_symbol(&binary->image, function->key);
	const char *name = symbol ? demangle(&strings, symbol->name) : NULL;

	account_note(&job->account, "  %.1f%% ", function->share);
	buffer_add_printable(&job->account.lines, name ?: "[unknown]");
	buffer_printf(&job->account.lines, " (0x%" PRIx64 ") in ", function->key);
	buffer_add_printable(&job->account.lines, *file ? file : binary_path(binary));
}

void function_note(struct job *job, const struct weighted_graph *graph, const u64_vector *entries,
		   const char *what)
{
	TABLE(struct noted_function) noted __table = {};
	double all = weighted_graph_instructions(graph), share = 0;

	vector_for_each(entry, entries)
		table_get(&noted, entry);
	if (!noted.count)
		return;
	for (size_t i = 0; i < graph->flow.blocks.count; i++) {
		const struct block *block = &graph->flow.blocks.items[i];
		u64 entry = flow_graph_entry_address(&graph->flow, block->function);
		struct noted_function *function = table_find(&noted, &entry);

		if (function)
			function->share += 100 * graph->counts.runs[i] * block->count / all;
	}
	vector_sort(&noted, hottest_first);
	table_for_each(function, &noted)
		share += function->share;
	account_note(&job->account, "%zu function%s, with %.1f%% of the instructions run, %s %s",
		     noted.count, plural(noted.count), share, noted.count == 1 ? "is" : "are",
		     what);
	for (size_t i = 0; i < noted.count && i < LISTED; i++)
		list_function(job, &noted.items[i]);
}

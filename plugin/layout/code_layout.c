// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/base/task.h>
#include <profgen/layout/code_layout.h>

#include "cluster.h"
#include "function_order.h"

struct cluster_search {
	struct code_layout *layout;
	const struct weighted_graph *graph;
};

/* Neither file has any quoting, and lld takes # for a comment. */
static bool is_writable(const char *name)
{
	for (const u8 *at = (const u8 *)name; *at; at++)
		if (*at <= ' ' || *at == '#' || *at == 0x7f)
			return false;
	return *name;
}

static bool names_function(const struct symbol *symbol)
{
	return symbol->type == STT_FUNC && is_writable(symbol->name);
}

static void find_names(string_vector *names, const struct symbol_table *table, u64 address)
{
	for (size_t i = symbol_table_from(table, address);
	     i < table->symbols.count && table->symbols.items[i].address == address; i++)
		if (names_function(&table->symbols.items[i]))
			vector_push(names, table->symbols.items[i].name);
}

/* The compiler would apply the cluster to each function of that name. */
static bool has_namesake(const string_vector *all, const string_vector *names)
{
	vector_for_each(name, names) {
		size_t next = vector_bisect(all, item, strcmp(*item, *name) < 0) + 1;

		if (next < all->count && !strcmp(all->items[next], *name))
			return true;
	}
	return false;
}

static bool is_stub(const struct image *image, u64 address)
{
	const struct code_section *section = image_section(image, address);

	return !section || has_prefix(section->name, ".plt");
}

static void place_function(struct code_layout *layout, const struct weighted_graph *graph,
			   const struct image *image, const string_vector *all_names, u64 address)
{
	struct placed_function function = {};
	bool sampled = flow_graph_function_starting(&graph->flow, address) != NO_FUNCTION;

	find_names(&function.names, &image->symbols, address);
	if (!function.names.count) {
		layout->unnamed += sampled && !is_stub(image, address);
		return;
	}
	if (sampled && layout->map.functions.count) {
		function.mapped = block_map_function(&layout->map, address);
		layout->unmapped += !function.mapped;
		if (function.mapped && has_namesake(all_names, &function.names)) {
			function.mapped = NULL;
			layout->ambiguous++;
		}
	}
	if (!vector_push(&layout->functions, function))
		vector_deinit(&function.names);
}

static void find_cluster(void *argument, size_t index)
{
	const struct cluster_search *search = argument;
	struct placed_function *function = &search->layout->functions.items[index];

	if (function->mapped)
		cluster_find(&function->cluster, search->graph, &search->layout->map,
			     function->mapped);
}

void code_layout_find(struct code_layout *layout, const struct weighted_graph *graph,
		      const struct image *image)
{
	u64_vector order __vector = {};
	string_vector all_names __vector = {};

	vector_for_each(symbol, &image->symbols.symbols)
		if (layout->map.functions.count && names_function(symbol))
			vector_push(&all_names, symbol->name);
	vector_sort(&all_names, string_order);
	function_order_find(&order, graph);
	vector_for_each(address, &order)
		place_function(layout, graph, image, &all_names, *address);
	tasks_for_each(layout->functions.count, find_cluster,
		       &(struct cluster_search){ layout, graph });
	vector_for_each(function, &layout->functions)
		layout->clusters += function->cluster.count > 0;
}

void code_layout_deinit(struct code_layout *layout)
{
	vector_for_each(function, &layout->functions) {
		vector_deinit(&function->names);
		vector_deinit(&function->cluster);
	}
	vector_deinit(&layout->functions);
	block_map_deinit(&layout->map);
}

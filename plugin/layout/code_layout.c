// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/base/task.h>
#include <profgen/layout/code_layout.h>

#include "function_order.h"

struct cluster_search {
	struct code_layout *layout;
	const struct weighted_graph *graph;
	bool whole; /* clang 22 cannot assemble a function with pseudo probes in two sections */
};

/* The files of clusters and of symbols have no quoting, and lld takes # for a comment. */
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

/* The file that the compiler was given for the function at @address, or "". */
static const char *unit_name(struct binary *binary, u64 address)
{
	struct debug_info *info = binary_debug_info_if_any(binary);
	const struct function_range *range =
		info ? function_index_find(&info->index, address) : NULL;
	Dwarf_Die function, unit;

	if (!range)
		return "";
	function = range->die;
	return dwarf_diename(dwarf_diecu(&function, &unit, NULL, NULL)) ?: "";
}

/* The compiler applies a cluster to each function of that name, in the unit if one is given. */
static bool tell_from_namesakes(struct placed_function *function, struct binary *binary,
				const symbol_vector *by_name)
{
	u64 address = function->mapped->address;

	vector_for_each(name, &function->names) {
		vector_for_each_match(namesake, by_name, strcmp(namesake->name, *name)) {
			if (namesake->address == address)
				continue;
			function->unit = function->unit ?: unit_name(binary, address);
			if (!is_writable(function->unit) ||
			    !strcmp(function->unit, unit_name(binary, namesake->address)))
				return false;
		}
	}
	return true;
}

static bool is_stub(const struct image *image, u64 address)
{
	const struct code_section *section = image_section(image, address);

	return !section || has_prefix(section->name, ".plt");
}

static void place_function(struct code_layout *layout, const struct weighted_graph *graph,
			   struct binary *binary, const symbol_vector *by_name, u64 address)
{
	const struct image *image = &binary->image;
	struct placed_function function = {};
	bool sampled = flow_graph_function_starting(&graph->flow, address) != NO_FUNCTION;

	symbol_for_each_at(symbol, &image->symbols, address)
		if (names_function(symbol))
			vector_push(&function.names, symbol->name);
	if (!function.names.count) {
		if (sampled && !is_stub(image, address))
			vector_push(&layout->unnamed, address);
		return;
	}
	if (sampled && layout->map.functions.count) {
		function.mapped = block_map_function(&layout->map, address);
		if (!function.mapped) {
			vector_push(&layout->unmapped, address);
		} else if (!tell_from_namesakes(&function, binary, by_name)) {
			function.mapped = NULL;
			vector_push(&layout->ambiguous, address);
		}
	}
	vector_push(&layout->functions, function);
}

static void find_cluster(void *argument, size_t index)
{
	const struct cluster_search *search = argument;
	struct placed_function *function = &search->layout->functions.items[index];

	if (function->mapped)
		cluster_find(&function->cluster, &function->weights, search->graph,
			     &search->layout->map, function->mapped);
	if (function->cluster.count && search->whole)
		cluster_complete(&function->cluster, &search->layout->map, function->mapped);
}

void code_layout_find(struct code_layout *layout, const struct weighted_graph *graph,
		      struct binary *binary)
{
	u64_vector order __vector = {};
	symbol_vector by_name __vector = {};

	vector_for_each(symbol, &binary->image.symbols.symbols)
		if (layout->map.functions.count && names_function(symbol))
			vector_push(&by_name, *symbol);
	vector_sort(&by_name, symbol_name_order);
	function_order_find(&order, graph);
	vector_for_each(address, &order)
		place_function(layout, graph, binary, &by_name, *address);
	tasks_for_each(layout->functions.count, find_cluster,
		       &(struct cluster_search){ layout, graph, image_probe_file(&binary->image) });
	vector_for_each(function, &layout->functions)
		layout->clusters += function->cluster.count > 0;
}

void code_layout_deinit(struct code_layout *layout)
{
	vector_for_each(function, &layout->functions) {
		vector_deinit(&function->names);
		vector_deinit(&function->cluster);
		vector_deinit(&function->weights);
	}
	vector_deinit(&layout->functions);
	vector_deinit(&layout->unnamed);
	vector_deinit(&layout->unmapped);
	vector_deinit(&layout->ambiguous);
	block_map_deinit(&layout->map);
}

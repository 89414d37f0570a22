// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/binary/fingerprint.h>
#include <profgen/models/layout_model.h>

#include "function_note.h"
#include "graph_input.h"

#define MAP_FLAG "-fbasic-block-address-map"

static struct error *read_map(struct block_map *map, const struct binary *binary)
{
	if (is_bolt_output(binary->image.executable))
		return error_failure(
			"BOLT rewrote %s, so its block address map no longer fits the code; record the file as it was linked",
			binary_path(binary));

	struct error *err = block_map_read(map, &binary->image);

	if (err || map->functions.count)
		return err;
	return error_failure(
		"%s has no block address map; build it with clang 19 or later and " MAP_FLAG
		" (with LTO, also -Wl,--lto-basic-block-address-map), and record that",
		binary_path(binary));
}

static struct error *check_request(const struct request *request, struct binary *binary __unused)
{
	if (!request->symbolizer.leading_ip_only)
		return NULL;
	return error_usage(
		"a layout needs counts of execution, so --leading-ip-only cannot apply to the %s format",
		request->format->name);
}

static struct error *check_clusters(const struct request *request, struct binary *binary)
{
	struct block_map map __cleanup(block_map_deinit) = {};

	return check_request(request, binary) ?: read_map(&map, binary);
}

static struct error *find_layout(struct job *job, struct code_layout *layout, bool needs_map)
{
	struct weighted_graph graph __cleanup(weighted_graph_deinit) = {};
	struct error *err;

	if ((err = check_request(job->request, NULL)) || (err = job_find_binary(job)))
		return err;

	struct binary *binary = job->profiled.binary;

	if ((err = read_map(&layout->map, binary)) && needs_map)
		return err;
	/* An order only gains the cold parts from the map. */
	if (err)
		layout->map.functions.count = 0;
	error_destroy(err);
	if ((err = graph_input_fill(&graph, job)))
		return err;
	code_layout_find(layout, &graph, binary);
	function_note(job, &graph, &layout->unnamed,
		      "left out: no symbol, or one with a blank or # in it");
	if (needs_map) {
		function_note(job, &graph, &layout->unmapped, "left out: built without " MAP_FLAG);
		function_note(
			job, &graph, &layout->ambiguous,
			"left out: another has the same name, and no debug info tells their files apart; build with -funique-internal-linkage-names");
	}
	if (!layout->functions.count)
		return job_empty_error(
			job,
			"no sampled function has a symbol; give --binary the file as it was linked");
	if (!binary->image.symbols.complete)
		message_warning(
			"%s is stripped, so only the functions that it exports are placed; give --binary the file as it was linked",
			binary_path(binary));
	buffer_printf(&job->description, "%slayout of %s, ",
		      job->input == INPUT_STACKS ? "" : "estimated ", binary_path(binary));
	return NULL;
}

static struct error *build_clusters(struct job *job, void *profile)
{
	struct code_layout *layout = profile;
	struct error *err = find_layout(job, layout, true);

	if (err)
		return err;
	if (!layout->clusters)
		return job_empty_error(job, "no sampled function could be used");
	buffer_printf(&job->description, "%zu cluster%s", layout->clusters,
		      plural(layout->clusters));
	return NULL;
}

static struct error *build_order(struct job *job, void *profile)
{
	struct code_layout *layout = profile;
	struct error *err = find_layout(job, layout, false);

	buffer_printf(&job->description, "%zu function%s", layout->functions.count,
		      plural(layout->functions.count));
	return err;
}

static void deinit(void *profile)
{
	code_layout_deinit(profile);
}

const struct model cluster_model = {
	.size = sizeof(struct code_layout),
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY,
	.needs = graph_input_needs,
	.check = check_clusters,
	.build = build_clusters,
	.deinit = deinit,
};

const struct model symbol_order_model = {
	.size = sizeof(struct code_layout),
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY,
	.needs = graph_input_needs,
	.check = check_request,
	.build = build_order,
	.deinit = deinit,
};

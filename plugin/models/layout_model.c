// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/models/layout_model.h>

#include "graph_source.h"

#define MAP_FLAG "-fbasic-block-address-map"

static void note_functions(struct job *job, size_t count, const char *reason)
{
	if (count)
		account_note(&job->account, "%zu function%s left out: %s", count, plural(count),
			     reason);
}

static struct error *find_layout(struct job *job, struct code_layout *layout, bool needs_map)
{
	struct weighted_graph graph __cleanup(weighted_graph_deinit) = {};
	struct error *err;

	if (job->request->symbolizer.leading_ip_only)
		return error_usage(
			"a layout needs counts of execution, so --leading-ip-only cannot apply to the %s format",
			job->format->name);
	if ((err = job_find_binary(job)))
		return err;

	const struct binary *binary = job->profiled.binary;

	if ((err = block_map_read(&layout->map, &binary->image)))
		return err;
	if (needs_map && !layout->map.functions.count)
		return error_failure(
			"%s has no block address map; build it with clang 19 or later and " MAP_FLAG
			" (with LTO, also -Wl,--lto-basic-block-address-map), and record that",
			binary_path(binary));
	if ((err = graph_source_fill(&graph, job)))
		return err;
	code_layout_find(layout, &graph, &binary->image);
	if (memory_ran_out())
		return &error_no_memory;
	note_functions(job, layout->unnamed, "no symbol, or one with a blank or # in it");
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
	note_functions(job, layout->unmapped, "built without " MAP_FLAG);
	note_functions(job, layout->ambiguous,
		       "another has the same name; build with -funique-internal-linkage-names");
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
	.needs = graph_source_needs,
	.build = build_clusters,
	.deinit = deinit,
};

const struct model symbol_order_model = {
	.size = sizeof(struct code_layout),
	.options = OPTIONS_SKID | OPTIONS_ONE_BINARY,
	.needs = graph_source_needs,
	.build = build_order,
	.deinit = deinit,
};

// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/formats/format.h>
#include <profgen/perfdata/trace_filter.h>
#include <profgen/source/source_policy.h>
#include <profgen/source/summary.h>
#include <profgen/view/stack_filter.h>

#include "request_rules.h"

const struct request request_defaults = {
	.skid.distance = SKID_AUTO,
	.symbolizer = { .load_function_from_symbol = true,
			.thresholds = { 990000, LAST_CUTOFF, NO_LIMIT, NO_LIMIT },
			.contexts = { .limits = { NO_LIMIT, NO_LIMIT },
				      .unsymbolized_depth = NO_LIMIT,
				      .infer_missing_frames = true,
				      .search_depth = NO_LIMIT,
				      .preinliner = true,
				      .context_cost = true,
				      .inlining = { .hot_size = 1500,
						    .inlined_before = 100,
						    .growth = 12,
						    .least_budget = 100,
						    .most_budget = 50000 },
				      .cold_depth = 1,
				      .nested = true } },
	.use_offset = true,
	.estimate_edges = true,
	.inline_frames = true,
	.view = { .report = { .grouping = GROUP_BY_FUNCTION,
			      .tree = TREE_CALLERS,
			      .percent_limit = -1 },
		  .top = 20,
		  .source.wanted = true,
		  .objdump = "objdump" },
	.profile_density_threshold = -1,
	.profile_density_cutoff_hot = 990000,
};

static struct error *choose_format(struct request *request)
{
	if (request->skip_symbolization)
		request->format = &unsymbolized_format;

	if (request->output_dir && !request->compares) {
		request->format = request->format ?: &format_by_compiler;
		return NULL;
	}
	request->format_guessed = !request->format;
	request->format = request->format ?: format_for_output(request->output);
	if (request->compares && request->format_guessed &&
	    request->format->model->options & OPTIONS_COMPILER)
		request->format = format_for_output(NULL);
	if (request->compares && !request->format->diff)
		return error_usage(
			"diff cannot write the %s format; choose report, html, flamegraph, folded, json or csv",
			request->format->name);
	request->format = request->compares ? request->format->diff : request->format;
	if (!request->output && request->format->binary)
		return error_usage("the %s format is not text; add -o FILE", request->format->name);
	request->output = request->output ?: "-";
	return NULL;
}

static struct error *check_selection(struct request *request)
{
	struct trace_filter filter __cleanup(trace_filter_deinit) = {};

	if (request->weight && strcmp(request->weight, "period") &&
	    strcmp(request->weight, "samples"))
		request->field = request->weight;
	return stack_filter_check(request->focus, request->ignore) ?:
		       request->filter ? trace_filter_init(&filter, request->filter, NULL) :
					 NULL;
}

static struct error *check_gcc_version(struct request *request)
{
	if (!request->gcc_version)
		return NULL;
	if (request->gcc_version < OLDEST_GCC || request->gcc_version > NEWEST_GCC)
		return error_usage("--gcc-version takes %d to %d", OLDEST_GCC, NEWEST_GCC);
	request->format = request->format->gcc ?: request->format;
	if (!request->format->for_gcc)
		return error_usage(
			"--gcc-version has no meaning for the %s format; add --format=gcc",
			request->format->name);
	return NULL;
}

struct error *request_finish(struct request *request)
{
	struct error *err;

	if ((err = choose_format(request)) || (err = check_selection(request)) ||
	    (err = check_gcc_version(request)))
		return err;
	if (request->profile_density_cutoff_hot > 1000000)
		return error_usage(
			"--profile-density-cutoff-hot is in parts per million, so at most 1000000");
	if (max(request->symbolizer.thresholds.hot_cutoff,
		request->symbolizer.thresholds.cold_cutoff) > LAST_CUTOFF)
		return error_usage(
			"--profile-summary-cutoff-hot and -cold are in parts per million, and at most %d",
			LAST_CUTOFF);
	if (request->binaries.count > 1 && !request->format->model->all_objects)
		return error_usage(
			"--binary is given twice, and the %s format is for one; put --next between two profiles, each with its own",
			request->format->name);
	request->view.report.children |= request->view.report.tree == TREE_CALLEES;
	if (request->dwp && !request->binary)
		return error_usage("--dwp needs --binary, to say whose package it is");
	if (request->debug_binary && !request->binary && request->format->model->all_objects)
		return error_usage(
			"--debug-binary needs --binary here, to say whose debug info it is; for several files, use --debug-dir");
	if (!request->symbolizer.contexts.cold_depth)
		return error_usage(
			"--csprof-max-cold-context-depth counts the function itself, so at least 1");
	if (request->unsymbolized_profile && !request->binary)
		return error_usage("--unsymbolized-profile needs --binary");
	if (request->unsymbolized_profile && (request->events.count || request->sample_period))
		return error_usage(
			"--unsymbolized-profile holds no samples, so --perf-event and --sample-period cannot apply; give them when it is made");
	return NULL;
}

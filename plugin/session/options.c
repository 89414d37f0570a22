// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/options.h>
#include <profgen/path.h>

void options_deinit(struct options *options)
{
	vector_for_each(request, &options->requests)
		vector_deinit(&request->events);
	vector_deinit(&options->requests);
	vector_deinit(&options->perf_arguments);
	vector_deinit(&options->debug_dirs);
	vector_deinit(&options->merge.files);
	vector_deinit(&options->merge.weighted);
	vector_deinit(&options->merge.lists);
	string_pool_deinit(&options->strings);
}

bool options_need_recording(const struct options *options)
{
	vector_for_each(request, &options->requests)
		if (!request->unsymbolized_profile)
			return true;
	return false;
}

bool options_show_mappings(const struct options *options)
{
	vector_for_each(argument, &options->perf_arguments)
		if (has_prefix(*argument, "--cpu="))
			return false;
	return true;
}

bool options_need_perf_symbols(const struct options *options)
{
	vector_for_each(request, &options->requests)
		if (!(request->format->model & (MODEL_RAW | MODEL_SOURCE | MODEL_BOLT)))
			return true;
	return false;
}

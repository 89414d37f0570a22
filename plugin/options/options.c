// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/options/options.h>

void options_deinit(struct options *options)
{
	vector_for_each(request, &options->requests) {
		vector_deinit(&request->events);
		vector_deinit(&request->binaries);
	}
	vector_deinit(&options->inputs);
	vector_deinit(&options->requests);
	vector_deinit(&options->perf_arguments);
	vector_deinit(&options->debug_dirs);
	vector_deinit(&options->files);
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

const char *options_for_perf(const struct options *options, const char *prefix)
{
	vector_for_each(argument, &options->perf_arguments)
		if (has_prefix(*argument, prefix))
			return *argument;
	return NULL;
}

struct error *options_explain_refusal(const struct options *options)
{
	static const struct {
		const char *prefix, *rule;
	} judged[] = {
		{ "--time=",
		  "takes START,STOP in seconds, as perf script shows them, or for a file percentages such as 0%-10%" },
		{ "--cpu=",
		  "takes a list such as 0,2-3, and a recording made with -a, -C or --sample-cpu" },
		{ "--itrace=", "takes the letters in perf-script(1), such as i10usl64" },
	};
	struct buffer rules __buffer = {};

	array_for_each(option, judged) {
		const char *argument = options_for_perf(options, option->prefix);

		if (argument)
			buffer_printf(&rules, "\n%s: it %s", argument, option->rule);
	}
	if (!rules.bytes.count)
		return NULL;
	return error_failure(
		"perf gave up before the first sample, so nothing was written; unless it gives another reason above, it refuses%s",
		buffer_text(&rules));
}

bool options_show_mappings(const struct options *options)
{
	return !options_for_perf(options, "--cpu=");
}

bool options_need_perf_symbols(const struct options *options)
{
	vector_for_each(request, &options->requests)
		if (request->format->model->perf_symbols)
			return true;
	return false;
}

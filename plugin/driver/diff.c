// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/inputs/counts_input.h>

#include "diff.h"

static struct error *check_options(const struct options *options)
{
	if (options->files.count != 2 || options->input)
		return error_usage(
			"diff takes two recordings or counts files, without -i: perf profgen diff OLD NEW [OPTIONS]");
	vector_for_each(request, &options->requests) {
		enum grouping grouping = request->view.report.grouping;

		if (grouping == GROUP_BY_LINE || grouping == GROUP_BY_INSTRUCTION ||
		    grouping == GROUP_BY_THREAD)
			return error_usage(
				"diff compares by name, as lines, addresses and thread IDs do not last; group by function, object, file or command");
	}
	return counts_input_check(options, "look at each recording by itself");
}

static struct error *compare_files(const struct options *options, int *status)
{
	struct session old __cleanup(session_deinit) = {};
	struct session new __cleanup(session_deinit) = {};
	const char *const *files = options->files.items;
	struct error *err = session_init(&old, options) ?: session_init(&new, options);

	if (err || (err = counts_input_add_any(&old, files[0], status)) || *status ||
	    (err = counts_input_add_any(&new, files[1], status)) || *status)
		return err;
	if ((err = session_build(&old)))
		return error_wrap(err, "%s", files[0]);
	for (size_t i = 0; i < new.jobs.count; i++)
		new.jobs.items[i]->baseline = old.jobs.items[i];
	return session_finish(&new);
}

struct error *diff_run(const struct options *options, int *status)
{
	elf_file_allow_many();
	return check_options(options) ?: compare_files(options, status);
}

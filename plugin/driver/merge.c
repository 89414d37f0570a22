// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/counts_sum.h>
#include <profgen/counts/periods.h>
#include <profgen/options/help.h>
#include <profgen/options/option_parser.h>
#include <profgen/session/session.h>

#include "counts_input.h"
#include "merge.h"
#include "merge_inputs.h"

struct seen_file {
	struct file_identity {
		u64 device, inode;
	} key;
};

static struct error *check_options(const struct options *options)
{
	if (options->input)
		return error_usage(
			"merge reads no recording; name the counts files without -i or --perfdata");
	if (options->perf_arguments.count)
		return error_usage("%s is for a recording; give it when the counts are made",
				   options->perf_arguments.items[0]);
	vector_for_each(request, &options->requests)
		if (request->unsymbolized_profile)
			return error_usage("--unsymbolized-profile takes the place of merge");
	return counts_input_check(options, "use it on the recording");
}

/* Before the first is read, so that a slip in the last name costs no time. */
static struct error *check_files(const string_vector *files)
{
	TABLE(struct seen_file) seen __table = {};
	const char *repeated = NULL;

	vector_for_each(name, files) {
		struct stat status;

		if (strcmp(*name, "-") ? stat(*name, &status) : fstat(STDIN_FILENO, &status))
			return error_failure("cannot read %s: %m", *name);

		struct file_identity key = { status.st_dev, status.st_ino };

		if (table_find(&seen, &key))
			repeated = repeated ?: *name;
		else
			table_get(&seen, &key);
	}
	if (repeated)
		message_warning(
			"%s is given more than once, and counts each time (%zu repeat%s in all)",
			repeated, files->count - seen.count, plural(files->count - seen.count));
	return NULL;
}

/* Unequal weights on files of fixed periods are the way to make up for those, and not twice. */
static void heed_weights(struct session *session, const u64_vector *weights,
			 const struct rates *rates)
{
	bool unequal = false, saves = false;

	vector_for_each(weight, weights)
		unequal |= *weight != weights->items[0];
	vector_for_each(job, &session->jobs)
		saves |= (*job)->format->model->saves_counts;
	if (!unequal)
		return;
	if (!rates->some_vary)
		vector_for_each(event, &session->counts.events)
			periods_ignore(*event);
	if (rates->apart && (rates->some_vary || saves))
		message_warning(
			"%s was sampled at another rate than the first file; samples weigh their periods, so do not make up for that with a weight",
			rates->apart);
}

struct error *merge_run(int argc, char *const *argv)
{
	struct options options __cleanup(options_deinit);
	const string_vector *files = &options.files;
	u64_vector weights __vector = {};
	struct rates rates = {};
	struct error *err = options_parse_for(COMMAND_MERGE, &options, argc, argv);

	if (err)
		return err;
	if (options_ask_for_help(&options))
		return help_print(&options);
	if ((err = check_options(&options)) || (err = merge_inputs_gather(&options, &weights)) ||
	    (err = check_files(files)))
		return err;

	struct session session __cleanup(session_deinit);

	elf_file_allow_many();
	err = session_init(&session, &options);
	if (!err)
		session_preload(&session);
	for (size_t i = 0; !err && i < files->count; i++)
		err = counts_input_add(&session, files->items[i], weights.items[i], &rates);
	if (!err)
		heed_weights(&session, &weights, &rates);
	if (!err && !counts_fit(&session.counts))
		return error_failure(
			"the sum of the samples, periods or branches passes 2^63; use smaller weights, or merge fewer files");
	return err ?: session_finish(&session);
}

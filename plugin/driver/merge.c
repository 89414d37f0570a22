// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/counts/counts_sum.h>
#include <profgen/counts/periods.h>
#include <profgen/inputs/counts_input.h>
#include <profgen/inputs/merge_inputs.h>
#include <profgen/session/session.h>

#include "merge.h"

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

/*
 * Unequal weights on files with fixed periods are taken to make up for those periods. The periods
 * are then ignored, or they would count twice.
 */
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

struct error *merge_run(struct options *options)
{
	const string_vector *files = &options->files;
	u64_vector weights __vector = {};
	struct rates rates = {};
	struct error *err;

	if ((err = check_options(options)) || (err = merge_inputs_gather(options, &weights)) ||
	    (err = merge_inputs_check(files)))
		return err;

	struct session session __cleanup(session_deinit);

	elf_file_allow_many();
	err = session_init(&session, options);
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

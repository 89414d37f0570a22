// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/counts_file.h>
#include <profgen/counts/counts_sum.h>
#include <profgen/counts/periods.h>
#include <profgen/options/help.h>
#include <profgen/options/option_parser.h>
#include <profgen/session/session.h>

#include "merge.h"
#include "merge_inputs.h"

/* The mean periods of recordings made alike with -F stay closer than this. */
#define OTHER_RATE 1.5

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
	vector_for_each(request, &options->requests) {
		if (request->unsymbolized_profile)
			return error_usage("--unsymbolized-profile takes the place of merge");
		if (request->filter || request->field)
			return error_usage(
				"counts hold no fields of tracepoints, so %s cannot apply; use it on the recording, or filter with perf record --filter",
				request->filter ? "--filter" : "--weight=FIELD");
	}
	return NULL;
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
		else if (!table_get(&seen, &key))
			return &error_no_memory;
	}
	if (repeated)
		message_warning(
			"%s is given more than once, and counts each time (%zu repeat%s in all)",
			repeated, files->count - seen.count, plural(files->count - seen.count));
	return NULL;
}

static unsigned int needs_of(const void *owner, const struct event *event)
{
	const struct session *session = owner;
	unsigned int needs = 0;

	vector_for_each(request, &session->options->requests)
		needs |= request_needs(request, event);
	return needs;
}

static struct error *check_needs(const struct session *session)
{
	vector_for_each(event, &session->counts.events)
		if (needs_of(session, *event) & NEED_BRANCH_DEPTH)
			return error_usage(
				"--sample-period cannot apply to the branch stacks of %s once they are counts, "
				"as it weighs each by its depth; leave it out, or scale with --weighted-input",
				(*event)->name);
	return NULL;
}

/* How the files were sampled. */
struct rates {
	bool some_vary;	   /* within one file */
	const char *apart; /* a file whose period is far from that of the first */
};

static void compare_rates(struct rates *rates, const struct counts *sum, const struct counts *term,
			  const char *name)
{
	vector_for_each(theirs, &term->events) {
		rates->some_vary |=
			periods_of_samples_vary(&(*theirs)->samples) || (*theirs)->periods_vary;
		vector_for_each(ours, &sum->events)
			if ((*ours)->has_period && (*theirs)->has_period &&
			    !strcmp((*ours)->name, (*theirs)->name) &&
			    (double)max((*ours)->period, (*theirs)->period) >
				    OTHER_RATE * (double)min((*ours)->period, (*theirs)->period))
				rates->apart = rates->apart ?: name;
	}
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

static struct error *add_file(struct session *session, const char *name, u64 weight,
			      struct rates *rates)
{
	const struct mask mask = { needs_of, session };
	bool standard = !strcmp(name, "-");
	int fd __close = standard ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_failure("cannot read %s: %m", name);

	struct counts term __cleanup(counts_deinit);
	struct error *err = first_of(counts_init(&term), counts_file_read(fd, &term),
				     counts_add(&session->counts, &term, weight, mask));

	if (standard)
		name = "standard input";
	if (err)
		return error_wrap(err, "%s", name);
	compare_rates(rates, &session->counts, &term, name);
	return check_needs(session);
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
		err = add_file(&session, files->items[i], weights.items[i], &rates);
	if (!err)
		heed_weights(&session, &weights, &rates);
	if (!err && !counts_fit(&session.counts))
		return error_failure(
			"the sum of the samples, periods or branches passes 2^63; use smaller weights, or merge fewer files");
	return err ?: session_finish(&session);
}

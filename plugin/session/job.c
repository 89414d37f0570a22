// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/counts_order.h>
#include <profgen/session/job.h>

#include "event_choice.h"
#include "object_choice.h"

struct job *job_add(job_vector *jobs, const struct request *request)
{
	struct job *job = malloc(sizeof(*job));

	if (!job || !vector_push(jobs, job)) {
		free(job);
		return NULL;
	}
	*job = (struct job){ .request = request,
			     .format = request->format,
			     .profiled.events = &job->events,
			     .models.view = request->view };
	return job;
}

static struct error *prepare_output_dir(struct job *job)
{
	char *inside __free = path_format("%s/.", job->request->output_dir);

	if (!inside)
		return &error_no_memory;
	job->made_output_dir = !mkdir(job->request->output_dir, 0777);
	if ((job->made_output_dir || errno == EEXIST) && !access(inside, W_OK | X_OK))
		return NULL;
	return error_failure("cannot write in %s: %m; choose another --output-dir",
			     job->request->output_dir);
}

struct error *job_prepare(struct job *job, struct catalog *catalog)
{
	const struct request *request = job->request;
	struct winsize terminal;
	struct error *err;

	if (request->output_dir)
		return prepare_output_dir(job);
	if ((err = output_init(&job->output, request->output)))
		return err;
	if (job->output.kind == OUTPUT_STANDARD && request->format->binary && isatty(STDOUT_FILENO))
		return error_usage("the %s format is not for a terminal; name a file with -o",
				   request->format->name);
	if (job->output.kind == OUTPUT_STANDARD && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal))
		job->models.view.width = terminal.ws_col;
	if (!request->binary)
		return NULL;
	/* One that was deleted may still be in perf's cache, once the recording gives its ID. */
	if (!request->unsymbolized_profile && access(request->binary, F_OK) && errno == ENOENT)
		return NULL;
	err = catalog_add(catalog, request->binary, request->debug_binary, &job->profiled.binary);
	if (!err && request->kernel && job->profiled.binary->image.kind == IMAGE_USER)
		return error_usage(
			"%s is neither a vmlinux nor a module; give --binary one of those, or say --kernel=0",
			request->binary);
	return err;
}

void job_destroy(struct job *job)
{
	/* This fails, as it should, if a profile went into it. */
	if (job->made_output_dir)
		rmdir(job->request->output_dir);
	output_deinit(&job->output);
	vector_deinit(&job->events);
	rows_by_object_deinit(&job->by_object);
	vector_deinit(&job->profiled.objects);
	raw_profile_deinit(&job->models.raw);
	raw_contexts_deinit(&job->models.contexts);
	bolt_profile_deinit(&job->models.bolt);
	source_profile_deinit(&job->models.source);
	call_graph_deinit(&job->models.graph);
	counts_deinit(&job->counts);
	account_deinit(&job->account);
	buffer_deinit(&job->description);
	free(job);
}

struct error *job_copy_counts(struct job *job, const struct counts *counts,
			      const struct addition *how)
{
	struct error *err = counts_init(&job->counts) ?: counts_add(&job->counts, counts, how);

	return err ?: counts_sort(&job->counts);
}

struct error *job_choose_events(struct job *job, const struct counts *counts)
{
	struct error *err = event_choose(counts, &job->request->events,
					 job->request->format->several_events, &job->events);
	u64 seen = 0, counted = 0;

	job->profiled.counts = counts;

	if (err)
		return err;
	vector_for_each(event, &counts->events)
		accumulate(&job->account.offered, (*event)->seen);
	vector_for_each(event, &job->events) {
		accumulate(&seen, (*event)->seen);
		accumulate(&counted, (*event)->counted);
	}
	if (!counted)
		return error_failure(
			"none of the %" PRIu64
			" samples of %s passed perf's filters; check --pid, --tid, --comms, --cpu and --time",
			seen, job->events.items[0]->name);
	account_drop(&job->account, job->account.offered - seen, "of other events");
	account_drop(&job->account, seen - counted,
		     "left out by perf's filters, such as --pid and --time");
	vector_for_each(event, &job->events)
		if ((*event)->wrong_path)
			account_note(&job->account,
				     "%" PRIu64 " branch record%s of %s dropped: only speculated",
				     (*event)->wrong_path, plural((*event)->wrong_path),
				     (*event)->name);
	return NULL;
}

static struct error *choose_object(struct job *job, struct catalog *catalog, bool by_branches)
{
	struct profiled_binary *profiled = &job->profiled;

	if (!job->object)
		return object_choose(profiled, catalog, job->request->binary,
				     job->request->debug_binary, job->request->kernel, by_branches);
	if (!vector_push(&profiled->objects, (u64)job->object))
		return &error_no_memory;
	return catalog_require(catalog, profiled->counts, job->object, NULL, &profiled->binary);
}

static struct error *fill_rows(struct job *job, struct counts *counts, struct catalog *catalog,
			       bool by_branches, struct rows_by_object *by_object)
{
	by_object->only = job->parent ? NULL : &job->profiled;
	by_object->ignore_periods = job->request->sample_period;
	if (!by_branches)
		return rows_by_object_add_hits(by_object, counts, &job->events, catalog,
					       &job->request->skid);
	return rows_by_object_add_branches(by_object, counts, &job->events) ? NULL :
									      &error_no_memory;
}

struct error *job_find_binary(struct job *job, struct counts *counts, struct catalog *catalog,
			      bool by_branches)
{
	struct rows_by_object *by_object = &(job->parent ?: job)->by_object;
	struct error *err = choose_object(job, catalog, by_branches);

	if (err || (!by_object->all.count &&
		    (err = fill_rows(job, counts, catalog, by_branches, by_object))))
		return err;
	job->profiled.rows = &by_object->all.items[job->object];
	buffer_append(&job->account.lines, &by_object->account.lines);
	return NULL;
}

struct error *job_uses_branches(const struct job *job, bool *by_branches)
{
	*by_branches = false;
	if (job->request->symbolizer.leading_ip_only)
		return NULL;
	*by_branches = job->events.items[0]->traits & EVENT_BRANCH_STACK;
	vector_for_each(event, &job->events) {
		u32 traits = (*event)->traits;

		if (traits & (EVENT_BRANCHES_ARE_CALL_STACK | EVENT_BRANCHES_FILTERED))
			return error_failure(
				"the branch stacks of %s were %s, so they hold no ranges; record with -b (-j any), or use --leading-ip-only",
				(*event)->name,
				traits & EVENT_BRANCHES_FILTERED ? "filtered by branch type" :
								   "recorded in call-stack mode");
		if (!!(traits & EVENT_BRANCH_STACK) != *by_branches)
			return error_failure(
				"some of the chosen events have branch stacks and some do not; choose one kind, or use --leading-ip-only");
	}
	return NULL;
}

struct error *job_empty_error(struct job *job, const char *reason)
{
	return error_failure("the profile of %s would be empty: %s%s",
			     binary_path(job->profiled.binary), reason,
			     buffer_text(&job->account.lines));
}

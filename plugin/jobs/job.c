// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/periods.h>
#include <profgen/jobs/job.h>
#include <profgen/jobs/object_choice.h>

#include "event_choice.h"

unsigned int request_needs(const void *owner, const struct event *event)
{
	const struct request *request = owner;

	if (request->unsymbolized_profile || !event_is_candidate(&request->events, event->name))
		return 0;
	return request->format->model->needs(request, event);
}

struct job *job_add(job_vector *jobs, const struct request *request, const struct counts *counts,
		    struct catalog *catalog)
{
	struct job *job = memory_malloc(sizeof(*job));

	vector_push(jobs, job);
	*job = (struct job){ .request = request,
			     .format = request->format,
			     .counts = counts,
			     .catalog = catalog,
			     .frames.counts = counts,
			     .profile = memory_calloc(1, request->format->model->size),
			     .profiled = { .counts = counts, .events = &job->events } };
	return job;
}

static struct error *prepare_output_dir(struct job *job)
{
	char *inside __free = path_format("%s/.", job->request->output_dir);

	memory_hold_failure();
	job->made_output_dir = !mkdir(job->request->output_dir, 0777);
	if (job->made_output_dir)
		memory_hook_add_path(&job->dir_hook, job->request->output_dir);
	memory_release_failure();
	if ((job->made_output_dir || errno == EEXIST) && !access(inside, W_OK | X_OK))
		return NULL;
	return error_failure("cannot write in %s: %m; choose another --output-dir",
			     job->request->output_dir);
}

struct error *job_prepare(struct job *job)
{
	const struct request *request = job->request;
	struct winsize terminal;
	struct binary *other;
	struct error *err;

	if (request->output_dir)
		return prepare_output_dir(job);
	if ((err = output_init(&job->output, request->output)))
		return err;
	if (job->output.kind == OUTPUT_STANDARD && request->format->binary && isatty(STDOUT_FILENO))
		return error_usage("the %s format is not for a terminal; name a file with -o",
				   request->format->name);
	if (job->output.kind == OUTPUT_STANDARD && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal))
		job->terminal_width = terminal.ws_col;
	if (!request->binary)
		return NULL;
	for (size_t i = 1; i < request->binaries.count; i++)
		if (!access(request->binaries.items[i], F_OK) &&
		    (err = catalog_add(job->catalog, request->binaries.items[i], NULL, &other)))
			return err;
	/* One that was deleted may still be in perf's cache, once the recording gives its ID. */
	if (!request->unsymbolized_profile && access(request->binary, F_OK) && errno == ENOENT)
		return NULL;
	err = catalog_add(job->catalog, request->binary, request->debug_binary,
			  &job->profiled.binary);
	if (!err && request->dwp)
		job->profiled.binary->image.package = request->dwp;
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
	memory_hook_drop(&job->dir_hook);
	output_deinit(&job->output);
	vector_deinit(&job->events);
	counts_by_object_deinit(&job->split);
	vector_deinit(&job->profiled.objects);
	table_deinit(&job->frames.added);
	if (job->profile)
		job->format->model->deinit(job->profile);
	free(job->profile);
	account_deinit(&job->split_notes);
	account_deinit(&job->account);
	buffer_deinit(&job->description);
	free(job);
}

static enum event_use use_of(const struct request *request)
{
	unsigned int options = request->format->model->options;

	if (options & OPTIONS_ONE_BINARY)
		return request->symbolizer.leading_ip_only ? USE_MISSES : USE_BRANCHES;
	return options & OPTIONS_VIEW ? USE_TIME : USE_ALL;
}

struct error *job_choose_events(struct job *job)
{
	const struct request *request = job->request;
	struct error *err = event_choose(job->counts, &request->events, use_of(request),
					 request->format->several_events, &job->events);
	u64 seen = 0, counted = 0;

	if (err)
		return err;
	vector_for_each(event, &job->counts->events)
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
	if (request->events.count) {
		account_drop(&job->account, job->account.offered - seen, "of other events");
	} else if (job->account.offered > seen) {
		account_detail(&job->account, "%" PRIu64 " of other events are for other outputs",
			       job->account.offered - seen);
		job->account.offered = seen;
	}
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

struct error *job_build(struct job *job)
{
	struct error *err = job->request->unsymbolized_profile ? NULL : job_choose_events(job);

	return err ?: job->format->model->build(job, job->profile);
}

static enum job_input input_of(const struct event *event)
{
	if (!(event->traits & EVENT_BRANCH_STACK))
		return INPUT_HITS;
	return event_has_single_branches(event) ? INPUT_SINGLE_BRANCHES : INPUT_STACKS;
}

static struct error *choose_input(struct job *job)
{
	job->input = INPUT_HITS;
	if (job->request->symbolizer.leading_ip_only)
		return NULL;
	job->input = input_of(job->events.items[0]);
	vector_for_each(event, &job->events) {
		u32 traits = (*event)->traits;

		if (traits & (EVENT_BRANCHES_ARE_CALL_STACK | EVENT_BRANCHES_FILTERED))
			return error_failure(
				"the branch stacks of %s were %s, so they hold no ranges; record with -b (-j any), or use --leading-ip-only",
				(*event)->name,
				traits & EVENT_BRANCHES_FILTERED ? "filtered by branch type" :
								   "recorded in call-stack mode");
		if (input_of(*event) != job->input)
			return error_failure(
				"some of the chosen events have branch stacks and some do not; choose one kind, or use --leading-ip-only");
	}
	return NULL;
}

static struct error *choose_object(struct job *job, bool by_branches)
{
	struct profiled_binary *profiled = &job->profiled;

	if (!job->object)
		return object_choose(profiled, job->catalog, job->request->binary,
				     job->request->debug_binary, job->request->kernel, by_branches);
	vector_push(&profiled->objects, (u64)job->object);
	return catalog_require(job->catalog, job->counts, job->object, NULL, &profiled->binary);
}

/* The periods of several events are added as they are, like their columns in a view. */
static void heed_periods(struct job *job, const struct event *event, bool vary)
{
	job->split.by_period |= vary && !event->periods_ignored && !job->request->sample_period;
}

static void split_branches(struct job *job)
{
	vector_for_each(event, &job->events)
		heed_periods(job, *event, periods_are_spelt_out(*event));
	counts_by_object_add_branches(&job->split, job->counts, &job->events);
}

void job_add_hits(struct job *job, const struct event *event, const sample_table *unmasked,
		  hit_vector *hits, struct account *account)
{
	sample_table spare __table = {};
	const sample_table *samples =
		mask_samples(job->counts, unmasked, request_needs(job->request, event), &spare);
	struct skid_settings skid = job->request->skid;

	skid.hides_addresses = job->format->hides_addresses && !job->request->view.disassemble &&
			       job->request->view.report.grouping != GROUP_BY_INSTRUCTION;
	heed_periods(job, event, periods_of_samples_vary(samples));
	skid_correct(&job->frames, event, samples, job->catalog, &skid, hits, account);
}

static bool takes_misses_from(const struct event *event)
{
	return event_is_spe_branches(event) && event->traits & EVENT_BRANCH_STACK;
}

unsigned int request_needs_for_hits(const struct request *request, const struct event *event)
{
	return takes_misses_from(event) ? NEED_BRANCHES :
					  NEED_IPS | skid_needs(&request->skid, event);
}

static void add_event_hits(struct job *job, const struct event *event, hit_vector *hits)
{
	u64 misses = 0;

	if (!takes_misses_from(event)) {
		job_add_hits(job, event, &event->samples, hits, &job->split_notes);
		return;
	}
	heed_periods(job, event, periods_are_spelt_out(event));
	table_for_each(row, &event->branches) {
		accumulate(&misses, row->mispredictions);
		if (row->mispredictions)
			vector_push(hits,
				    (struct hit){
					    .ip = row->key.source,
					    .samples = row->mispredictions,
					    .period = periods_of_branch(event, row).mispredicted });
	}
	account_drop(&job->split_notes, event->counted - min(misses, event->counted),
		     "the branch was predicted, and this profile is of the misses");
}

static void split_hits(struct job *job)
{
	hit_vector hits __vector = {};
	size_t timed_hits = 0;

	for (int timed = true; timed >= false; timed--) {
		timed_hits = hits.count;
		vector_for_each(event, &job->events)
			if ((skid_plan_for(&job->request->skid, *event).kind == KIND_TIME) == timed)
				add_event_hits(job, *event, &hits);
	}
	counts_by_object_add_hits(&job->split, &job->frames, &hits, timed_hits);
}

/* A run lies between two branches of one stack, and only runs tell what was executed. */
static struct error *check_runs(struct job *job)
{
	if (job->input != INPUT_STACKS || !job->profiled.own->branches.count)
		return NULL;
	vector_for_each(event, &job->events)
		table_for_each(branch, &(*event)->branches)
			if (branch->key.run != RUN_UNKNOWN)
				return NULL;
	return job_empty_error(
		job,
		"each branch stack has only one entry, which does not tell what code ran; record without -b or -j, and the counts are estimated");
}

struct error *job_find_binary(struct job *job)
{
	struct job *owner = job->dir_job ?: job;
	struct error *err = choose_input(job) ?: choose_object(job, job->input != INPUT_HITS);

	owner->split_notes.offered = job->account.offered;
	owner->split.only = job->dir_job ? NULL : &job->profiled;
	if (err)
		return err;
	if (!owner->split.all.count && job->input == INPUT_HITS)
		split_hits(owner);
	else if (!owner->split.all.count)
		split_branches(owner);
	job->account.dropped += owner->split_notes.dropped;
	job->profiled.own = &owner->split.all.items[job->object];
	if (owner->split.by_period)
		account_detail(&job->account, "the periods vary, so each sample weighs its own");
	buffer_append(&job->account.lines, &owner->split_notes.lines);
	buffer_append(&job->account.details, &owner->split_notes.details);
	return check_runs(job);
}

struct error *job_empty_error(struct job *job, const char *reason)
{
	return error_failure("the profile of %s would be empty: %s%s",
			     binary_path(job->profiled.binary), reason,
			     buffer_text(&job->account.lines));
}

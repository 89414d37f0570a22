// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/collector.h>
#include <profgen/session/counts_job.h>
#include <profgen/session/job_kind.h>

#include "bolt_job.h"
#include "compiler_job.h"
#include "event_choice.h"
#include "view_job.h"

unsigned int job_needs(const struct job *job, const struct event *event)
{
	const struct request *request = job->request;

	if (request->unsymbolized_profile || !event_is_candidate(&request->events, event->name))
		return 0;
	switch (request->format->model) {
	case MODEL_COUNTS:
		return counts_job_needs(event);
	case MODEL_BOLT:
		return bolt_job_needs(request, event);
	case MODEL_GRAPH:
		return view_job_needs(request, event);
	default:
		return compiler_job_needs(request, event);
	}
}

static struct detail detail_for_job(const void *owner, const struct event *event)
{
	const struct job *job = owner;
	struct detail detail = detail_for_needs(job_needs(job, event));

	detail.selections = job->request->filter || job->request->field;
	return detail;
}

struct error *job_narrow_counts(struct job *job, struct counts **counts)
{
	const struct counts *shared = *counts;
	unsigned int needs = 0;

	vector_for_each(event, &shared->events)
		needs |= job_needs(job, *event);
	/* Branches are only added up, and a counts job makes its own copy. */
	if (!(needs & NEED_IPS) || job->format->model == MODEL_COUNTS)
		return NULL;
	*counts = &job->counts;
	return job_copy_counts(job, shared, &(struct addition){ 1, true, detail_for_job, job });
}

struct error *job_build(struct job *job, struct counts *counts, struct catalog *catalog)
{
	struct error *err =
		job->request->unsymbolized_profile ? NULL : job_choose_events(job, counts);

	if (err)
		return err;
	switch (job->format->model) {
	case MODEL_COUNTS:
		return counts_job_build(job, counts);
	case MODEL_BOLT:
		return bolt_job_build(job, counts, catalog);
	case MODEL_GRAPH:
		return view_job_build(job, counts, catalog);
	default:
		return compiler_job_build(job, counts, catalog);
	}
}

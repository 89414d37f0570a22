// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/source/source_policy.h>

#include "context_choice.h"

bool contexts_wanted(const struct request *request, const struct event *event)
{
	return event_has_both_stacks(event) && !request->ignore_stack_samples &&
	       !request->symbolizer.leading_ip_only && !request->format->for_gcc;
}

bool correlates_by_probes(const struct job *job)
{
	return image_probe_file(&job->profiled.binary->image) &&
	       !job->request->use_dwarf_correlation && !job->format->for_gcc;
}

static void note_flat_for_gcc(struct job *job)
{
	if (!job->request->ignore_stack_samples)
		account_detail(&job->account,
			       "GCC takes no calling contexts, so they are not used");
}

struct error *contexts_gather(struct job *job, raw_contexts *contexts)
{
	const struct request *request = job->request;
	const struct context_settings *settings = &request->symbolizer.contexts;
	const struct source_policy *policy = source_policy_llvm(&job->profiled.binary->image);
	struct context_limits limits = settings->limits;
	size_t with_both = 0;

	vector_for_each(event, &job->events)
		with_both += event_has_both_stacks(*event);
	if (!with_both || job->input != INPUT_STACKS || request->ignore_stack_samples ||
	    request->symbolizer.leading_ip_only)
		return NULL;
	if (job->format->for_gcc) {
		note_flat_for_gcc(job);
		return NULL;
	}
	if (with_both < job->events.count)
		return error_failure(
			"some of the chosen events have call chains and some do not; choose one kind, or add --ignore-stack-samples");
	if (request->sample_period)
		return error_failure(
			"--sample-period is for flat profiles, and %s has call chains too; add --ignore-stack-samples",
			job->events.items[0]->name);
	if (correlates_by_probes(job)) {
		policy = NULL;
		limits.depth = min(limits.depth, settings->unsymbolized_depth);
	}

	struct error *err =
		raw_contexts_from_samples(contexts, &job->profiled, policy, limits, &job->account);

	if (err || contexts->count)
		return err;
	return job_empty_error(
		job,
		"no sample has a calling context; add --ignore-stack-samples for a flat profile");
}

struct error *contexts_check(struct job *job, raw_contexts *contexts)
{
	bool by_probes = correlates_by_probes(job);

	if (contexts->count && job->format->for_gcc)
		note_flat_for_gcc(job);
	if (job->format->for_gcc || job->request->ignore_stack_samples)
		raw_contexts_deinit(contexts);
	/* The first is the empty context. */
	for (size_t i = 1; i < contexts->count; i++)
		if (!contexts->items[i].key.frame.name != by_probes)
			return error_failure(
				"the contexts in %s are for correlation by %s; check --binary, and give --use-dwarf-correlation both times or neither",
				job->request->unsymbolized_profile,
				by_probes ? "lines" : "pseudo probes");
	return NULL;
}

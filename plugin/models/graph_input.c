// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/flow/branch_flow.h>
#include <profgen/flow/estimate.h>
#include <profgen/flow/stack_flow.h>

#include "function_note.h"
#include "graph_input.h"
#include "sufficiency.h"

unsigned int graph_input_needs(const struct request *request __unused, const struct event *event)
{
	return event->traits & EVENT_BRANCH_STACK ? NEED_BRANCHES : NEED_IPS | NEED_CALLERS;
}

static struct error *from_stacks(struct weighted_graph *graph, struct job *job)
{
	struct raw_profile raw __cleanup(raw_profile_deinit) = {};
	struct error *err = raw_profile_from_branches(&raw, &job->profiled, 0, &job->account);

	if (err)
		return err;
	weighted_graph_from_stacks(graph, binary_code_or_bytes(job->profiled.binary), &raw);
	return NULL;
}

static struct error *from_plain_samples(struct weighted_graph *graph, struct job *job)
{
	vector_for_each(event, &job->events) {
		enum event_kind kind = skid_plan_for(&job->request->skid, *event).kind;

		if (event_is_from_spe(*event) && !job->request->events.count &&
		    !strcmp((*event)->name, "branch-miss"))
			message_doubt(
				"this perf made samples of only the branches that missed, which do not tell how often code runs; give --itrace=i1i");
		else if (kind == KIND_BRANCH_MISS || kind == KIND_EXACT)
			message_warning(
				"%s does not tell how often code runs; to see where it occurs, use --leading-ip-only",
				(*event)->name);
		else if (job->profiled.binary->image.kind != IMAGE_USER && event_is_timer(*event))
			message_warning(
				"a timer cannot sample the kernel while interrupts are off, so such code will look cold; where there are counters, record cycles or branches");
	}
	return weighted_graph_estimate(graph, &job->profiled, &job->account);
}

static struct error *from_input(struct weighted_graph *graph, struct job *job)
{
	switch (job->input) {
	case INPUT_STACKS:
		return from_stacks(graph, job);
	case INPUT_SINGLE_BRANCHES:
		return weighted_graph_from_branches(graph, &job->profiled, &job->account);
	default:
		return from_plain_samples(graph, job);
	}
}

static void note_tangles(const struct weighted_graph *graph, struct job *job)
{
	u64_vector entries __vector = {};

	for (u32 i = 0; i < graph->flow.functions.count; i++)
		if (graph->counts.tangled[i])
			vector_push(&entries, flow_graph_entry_address(&graph->flow, i));
	function_note(job, graph, &entries, "too tangled to balance, and given block averages");
}

static bool has_counts(const struct weighted_graph *graph)
{
	for (size_t i = 0; i < graph->flow.blocks.count; i++)
		if (weighted_graph_round(graph->counts.runs[i]))
			return true;
	return false;
}

struct error *graph_input_fill(struct weighted_graph *graph, struct job *job)
{
	struct error *err = from_input(graph, job);

	if (err)
		return err;
	if (!has_counts(graph))
		return job_empty_error(job, "no sample could be used; record for longer");
	note_tangles(graph, job);
	if (job->input != INPUT_STACKS)
		sufficiency_judge_estimate(job, graph->disagreement);
	return NULL;
}

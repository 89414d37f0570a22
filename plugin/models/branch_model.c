// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include <profgen/base/message.h>
#include <profgen/counts/event_name.h>
#include <profgen/flow/estimate.h>
#include <profgen/models/branch_model.h>
#include <profgen/view/graph_builder.h>

#include "graph_input.h"

/*
 * With no misses to go by, a branch is a candidate if its rarer side has this share. Misses take
 * time on one side more than the other, so a timer sees even branches as uneven.
 */
#define EVEN_SHARE 0.1
#define MAX_TEST_BYTES 32

/* How well an event tells how often branches run; the best is last. */
enum run_rank {
	RANK_NONE,
	RANK_MISS_STACKS, /* taken only where branches miss */
	RANK_TIME,
	RANK_COUNTED,
	RANK_BRANCHES,
};

struct branch_events {
	event_vector runs, misses;
};

static void branch_events_deinit(struct branch_events *events)
{
	vector_deinit(&events->runs);
	vector_deinit(&events->misses);
}

static bool is_miss(const struct request *request, const struct event *event)
{
	return (event_kind_of(event) ?: request->skid.kind) == KIND_BRANCH_MISS ||
	       (event_is_from_spe(event) && !strcmp(event->name, "branch-miss"));
}

static unsigned int needs(const struct request *request, const struct event *event)
{
	return NEED_IPS | graph_input_needs(request, event) |
	       (is_miss(request, event) ? skid_needs(&request->skid, event) : 0);
}

static enum run_rank rank_of(const struct request *request, const struct event *event)
{
	if (event->traits & EVENT_BRANCH_STACK)
		return is_miss(request, event) ? RANK_MISS_STACKS : RANK_BRANCHES;
	if (event_counts_instructions(event))
		return RANK_COUNTED;
	return event_measures_execution(&request->skid, event) ? RANK_TIME : RANK_NONE;
}

/* Several events are used together only if they are one, on several kinds of core. */
static bool joins(const event_vector *events, const struct event *event)
{
	return !events->count || event_name_halves(events->items[0]->name, event->name);
}

static struct error *sort_events(struct job *job, struct branch_events *events)
{
	enum run_rank best = RANK_NONE;

	vector_for_each(event, &job->events)
		best = max(best, rank_of(job->request, *event));
	vector_for_each(event, &job->events) {
		bool runs = best && rank_of(job->request, *event) == best &&
			    joins(&events->runs, *event);
		bool misses = is_miss(job->request, *event) && joins(&events->misses, *event);

		if (runs)
			vector_push(&events->runs, *event);
		if (misses)
			vector_push(&events->misses, *event);
		if (!runs && !misses)
			account_drop(&job->account, (*event)->counted, "of %s", (*event)->name);
	}
	if (events->runs.count || events->misses.count)
		return NULL;
	return error_failure(
		"%s tells neither how often branches run nor where they miss; record with perf profgen record --misses",
		job->events.items[0]->name);
}

static double mean_period(const event_vector *events)
{
	double samples = 0, periods = 0;

	vector_for_each(event, events) {
		table_for_each(row, &(*event)->samples) {
			samples += (double)row->samples;
			periods += (double)row->period;
		}
	}
	return periods > 0 ? periods / samples : 1;
}

/* The executions that a count of the graph stands for; 0 if the event cannot tell. */
static double scale_of(const struct job *job, const struct weighted_graph *graph)
{
	const struct event *first = job->events.items[0];
	double period = mean_period(&job->events), occurrences = 0, in_graph = 0;

	if (job->input != INPUT_STACKS)
		return graph->by_timer ? 0 : period / ESTIMATE_SCALE;
	vector_for_each(event, &job->events)
		occurrences += period * (double)profiled_share(&job->profiled, *event).hits;
	if (event_counts_instructions(first))
		in_graph = weighted_graph_instructions(graph);
	else if (event_counts_taken_branches(first) || event_counts_branches(first))
		in_graph = weighted_graph_branches(graph, event_counts_taken_branches(first));
	return in_graph > 0 ? occurrences / in_graph : 0;
}

static struct branch_cost *cost_at(struct branch_view *view, const struct job *job, place_t place)
{
	u64 address = profiled_address(&job->profiled, place);
	const struct instruction *insn =
		code_at(binary_code_or_bytes(job->profiled.binary), address);

	return insn && instruction_is_branch(insn) ? table_get(&view->costs, &address) : NULL;
}

static double rarer_side(const struct branch_cost *cost)
{
	return fmin(cost->taken, cost->runs - cost->taken);
}

/*
 * A stack flags only the taken branches that missed. A predictor that errs one way errs about as
 * often the other, if the other side runs enough for that.
 */
static double add_flags(struct branch_view *view, const struct job *job, double scale)
{
	bool has_untaken = job->input == INPUT_SINGLE_BRANCHES;
	struct entries_at {
		u64 key;
		double all, missed;
	};
	TABLE(struct entries_at) entries __table = {};
	double sum = 0;

	vector_for_each(row, &job->profiled.own->branches) {
		const struct branch_cost *cost = cost_at(view, job, (*row)->key.source);

		if (!cost)
			continue;

		struct entries_at *at = table_get(&entries, &cost->key);

		at->all += (double)(*row)->count;
		at->missed += (double)(*row)->mispredictions;
	}
	table_for_each(at, &entries) {
		struct branch_cost *cost = table_find(&view->costs, &at->key);
		double rate = at->missed / at->all;

		cost->misses = has_untaken ? at->missed * scale * ESTIMATE_SCALE :
					     rate * (cost->taken + rarer_side(cost));
		sum += cost->misses;
	}
	return sum;
}

static struct error *add_runs(struct branch_view *view, struct job *job, double *flagged)
{
	struct weighted_graph graph __cleanup(weighted_graph_deinit) = {};
	struct error *err = graph_input_fill(&graph, job);

	if (err)
		return err;

	double scale = scale_of(job, &graph);

	view->run_unit = scale > 0 ? RUNS_ABSOLUTE : RUNS_RELATIVE;
	view->run_event = job->events.items[0]->name;
	scale = scale > 0 ? scale : 1;
	branch_costs_add_runs(&view->costs, &graph, scale);
	if (job->input != INPUT_HITS && (*flagged = add_flags(view, job, scale)) > 0)
		view->miss_origin = job->input == INPUT_STACKS ? MISSES_BY_FLAGS : MISSES_BY_SPE;
	return NULL;
}

static void add_misses(struct branch_view *view, struct job *job,
		       const struct branch_events *events)
{
	hit_vector hits __vector = {};
	struct account repeated __cleanup(account_deinit) = {};
	u64 elsewhere = 0, misplaced = 0;

	/* With no other event, job_find_binary() has told of the skid. */
	vector_for_each(event, &events->misses)
		job_add_hits(job, *event, &(*event)->samples, &hits,
			     events->runs.count ? &job->account : &repeated);
	table_for_each(cost, &view->costs)
		cost->misses = 0;
	vector_for_each(hit, &hits) {
		struct branch_cost *cost = cost_at(view, job, hit->ip);

		if (cost)
			cost->misses += (double)(hit->period ?: hit->samples);
		else
			accumulate(profiled_holds(&job->profiled, hit->ip) ? &misplaced :
									     &elsewhere,
				   hit->samples);
	}
	view->miss_origin = MISSES_BY_EVENT;
	view->miss_event = events->misses.items[0]->name;
	/* If the same samples gave the runs, they are in the account already. */
	if (events->runs.count && events->runs.items[0] == events->misses.items[0])
		return;
	account_drop(&job->account, elsewhere, "misses in other objects");
	account_drop(&job->account, misplaced, "misses that are on no branch");
}

/* The flags of the stacks and the event count the same misses, which gives the runs a unit. */
static void calibrate(struct branch_view *view, double flagged)
{
	table_for_each(cost, &view->costs) {
		cost->runs *= view->misses / flagged;
		cost->taken *= view->misses / flagged;
	}
	view->run_unit = RUNS_ABSOLUTE;
}

static struct error *measure(struct branch_view *view, struct job *job,
			     const struct branch_events *events)
{
	double flagged = 0;
	struct error *err =
		job_find_binary(job) ?:
			code_check_decodable(binary_code_or_bytes(job->profiled.binary));

	if (err || (events->runs.count && (err = add_runs(view, job, &flagged))))
		return err;
	if (events->misses.count)
		add_misses(view, job, events);
	if (event_is_from_spe(events->misses.count ? events->misses.items[0] :
						     job->events.items[0]) &&
	    mean_period(&job->events) <= 1)
		account_note(
			&job->account,
			"SPE's interval is unknown, so the counts are of samples; give perf profgen the recording itself");
	table_for_each(cost, &view->costs)
		view->misses += cost->misses;
	if (view->miss_origin == MISSES_BY_EVENT && view->run_unit == RUNS_RELATIVE && flagged > 0)
		calibrate(view, flagged);
	view->has_rates = view->miss_origin != MISSES_BY_EVENT ?
				  view->miss_origin != MISSES_UNMEASURED :
				  view->run_unit == RUNS_ABSOLUTE;
	return NULL;
}

static int cost_order(const void *left, const void *right)
{
	const struct branch_cost *a = left, *b = right;

	return first_of(compare(b->misses, a->misses), compare(rarer_side(b), rarer_side(a)),
			compare(a->key, b->key));
}

static enum advised_compiler compiler_at(struct binary *binary, u64 address)
{
	struct debug_info *info = binary_debug_info_if_any(binary);
	const struct function_range *range =
		info ? function_index_find(&info->index, address) : NULL;
	const char *producer = (range ? info->index.units.items[range->unit].producer : NULL) ?: "";

	if (strstr(producer, "rustc"))
		return COMPILER_RUSTC;
	return strstr(producer, "GNU") ? COMPILER_GCC : COMPILER_CLANG;
}

/* Compilers give some jumps no line, so the line of the test before the jump stands in. */
static u64 address_with_line(struct binary *binary, u64 address)
{
	struct code *code = binary_code_or_bytes(binary);
	struct debug_info *info = binary_debug_info_if_any(binary);
	const struct instruction *insn = code_at(code, address);
	struct position position;

	do {
		error_destroy(info ? debug_info_locate(info, insn->address, &position) : NULL);
		if (info && position.line)
			return insn->address;
		insn = code_previous(code, insn);
	} while (info && insn && !instruction_ends_block(insn) &&
		 address - insn->address < MAX_TEST_BYTES);
	return address;
}

static struct error *list_worst(struct branch_view *view, struct job *job)
{
	struct binary *binary = job->profiled.binary;
	u64_vector places __vector = {};

	vector_filter(&view->costs, cost,
		      view->miss_origin ?
			      cost->misses > 0 :
			      cost->is_conditional && rarer_side(cost) >= EVEN_SHARE * cost->runs);
	vector_sort(&view->costs, cost_order);
	if (!view->costs.count)
		return job_empty_error(
			job, view->miss_origin ?
				     "no miss could be placed on a branch; record for longer" :
				     "no miss was measured, and no sampled branch is evenly split");
	view->listed = min((u64)view->costs.count, job->request->view.top);
	branch_costs_describe(&view->costs, view->listed, binary_code_or_bytes(binary));
	for (const struct branch_cost *cost = view->costs.items;
	     cost < view->costs.items + view->listed; cost++) {
		vector_push(&places, place_of(job->profiled.objects.items[0],
					      image_offset(&binary->image,
							   address_with_line(binary, cost->key))));
		view->movable |= cost->could_be_move << compiler_at(binary, cost->key);
	}
	view->names.counts = job->counts;
	call_graph_name_places(&view->names, &places, job->catalog, &job->account, &view->sites);
	return NULL;
}

static struct error *build(struct job *job, void *profile)
{
	struct branch_events events __cleanup(branch_events_deinit) = {};
	struct branch_view *view = profile;
	struct error *err = sort_events(job, &events);

	if (err)
		return err;
	job->events.count = 0;
	vector_for_each(event, events.runs.count ? &events.runs : &events.misses)
		vector_push(&job->events, *event);
	if ((err = measure(view, job, &events)) || (err = list_worst(view, job)))
		return err;
	vector_for_each(event, &events.misses)
		if (events.runs.count && events.runs.items[0] != events.misses.items[0])
			vector_push(&job->events, *event);
	view->binary = binary_path(job->profiled.binary);
	view->width = job->terminal_width;
	view->full_names = job->request->view.full_names;
	buffer_printf(&job->description, "%zu of %zu branches in %s", view->listed,
		      view->costs.count, view->binary);
	return NULL;
}

static void deinit(void *profile)
{
	struct branch_view *view = profile;

	table_deinit(&view->costs);
	call_graph_deinit(&view->names);
	vector_deinit(&view->sites);
}

const struct model branch_model = {
	.size = sizeof(struct branch_view),
	.options = OPTIONS_SKID | OPTIONS_TOP,
	.debug_info = true,
	.needs = needs,
	.build = build,
	.deinit = deinit,
};

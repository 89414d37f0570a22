// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/event_name.h>
#include <profgen/jobs/job.h>
#include <profgen/models/view_model.h>
#include <profgen/symbols/object_match.h>
#include <profgen/view/comparison.h>
#include <profgen/view/graph_builder.h>
#include <profgen/view/stack_filter.h>

#include "chain_account.h"
#include "go_callers.h"
#include "missing_names.h"

static bool needs_threads(const struct request *request)
{
	return request->format->by_thread || request->view.report.grouping == GROUP_BY_THREAD;
}

static unsigned int needs(const struct request *request, const struct event *event)
{
	return NEED_IPS | NEED_CALLERS | NEED_NAMES | (needs_threads(request) ? NEED_THREADS : 0) |
	       skid_needs(&request->skid, event);
}

static bool weighs_samples(const struct request *request)
{
	return request->weight && !strcmp(request->weight, "samples");
}

static const char *unit_of(const struct request *request, const struct event *event)
{
	if (request->field || weighs_samples(request))
		return request->weight;
	return event_is_timer(event) || event_is_waiting(event) ? "nanoseconds" : "events";
}

static bool shares_column(const struct format *format, const struct event *leader,
			  const struct event *event)
{
	/* Go's compiler would take waits for work. */
	return !format->several_events || event_name_halves(leader->name, event->name) ||
	       (events_make_wall_clock(leader, event) && !format->for_go);
}

/* Finds or adds the column of @event. @leaders has the first event of each column. */
static size_t find_column(const struct job *job, struct call_graph *graph, event_vector *leaders,
			  struct event *event)
{
	struct column column = { .name = event->name,
				 .unit = unit_of(job->request, event),
				 .weighs_field = job->request->field,
				 .measures_execution =
					 event_measures_execution(&job->request->skid, event) };
	/* This spares most events a search. */
	bool may_share = !job->request->format->several_events ||
			 event_name_split(event->name).core_length || event_is_timer(event) ||
			 event_is_waiting(event);

	for (size_t index = may_share ? 0 : leaders->count; index < leaders->count; index++) {
		struct column *shared = &graph->columns.items[index];
		struct buffer name __buffer = {};

		if (!shares_column(job->request->format, leaders->items[index], event))
			continue;
		if (strcmp(shared->unit, column.unit))
			shared->unit = "events";
		buffer_printf(&name, "%s + %s", shared->name, event->name);
		shared->name = string_pool_add(&graph->strings, buffer_text(&name));
		return index;
	}
	vector_push(leaders, event);
	vector_push(&graph->columns, column);
	return leaders->count - 1;
}

static enum match best_match(const struct counts *counts, const char *path,
			     const struct elf_file *file, const struct object **nearest)
{
	enum match best = MATCH_NONE;

	table_for_each(object, &counts->objects) {
		enum match match = object_match(counts, object, path, file);

		if (match > best) {
			best = match;
			*nearest = object;
		}
	}
	return best;
}

/* A view can do without a binary, but one that the user named must not be passed over. */
static struct error *check_named_binary(const struct job *job, const char *path)
{
	struct elf_file *file = elf_file_try(path, &(struct build_id){});
	const struct object *nearest = NULL;
	enum match best = best_match(job->counts, path, file, &nearest);
	struct error *err = NULL;

	if (job->baseline && best <= MATCH_OTHER_BUILD)
		best = max(best, best_match(job->baseline->counts, path, file, &nearest));
	if (best == MATCH_OTHER_BUILD && file)
		err = object_rebuilt_error(nearest, file);
	else if (best <= MATCH_OTHER_BUILD)
		err = error_failure("%s %s; a view covers every object, so leave out --binary",
				    path, file ? "has no samples" : "does not exist");
	elf_file_close(file);
	return err;
}

static struct error *check_named_binaries(const struct job *job)
{
	struct error *err;

	/* The new side of a comparison checks for both. */
	if (job->request->compares && !job->baseline)
		return NULL;
	vector_for_each(path, &job->request->binaries)
		if ((err = check_named_binary(job, *path)))
			return err;
	return NULL;
}

static const sample_table *samples_of(struct job *job, const struct event *event)
{
	const struct selection *selection =
		event_selection(event, job->request->filter, job->request->field);

	if (!selection)
		return &event->samples;
	account_drop(&job->account, selection->unmatched, "%s did not match --filter", event->name);
	account_drop(&job->account, selection->weightless, "%s is negative or missing",
		     selection->field ?: "");
	return &selection->samples;
}

/* Of the @hits of @event, from @first on. Chance plays no part where each event has a sample. */
static u64 step_of(const struct request *request, const struct event *event, const hit_vector *hits,
		   size_t first)
{
	u64 samples = 0, period = 0;

	for (size_t i = first; i < hits->count && !event_is_waiting(event); i++) {
		accumulate(&samples, hits->items[i].samples);
		accumulate(&period, hits->items[i].period);
	}
	if (period <= samples)
		return 0;
	return weighs_samples(request) ? 1 : period / samples;
}

static struct error *build_graph(struct job *job, struct call_graph *graph, hit_vector *hits)
{
	const struct request *request = job->request;
	struct reachable reachable __cleanup(reachable_deinit) = {};
	event_vector leaders __vector = {};
	struct error *err;

	if (job->counts->names.count)
		reachable_init(&reachable, job->counts, (struct mask){ request_needs, request });

	const struct call_graph_settings settings = {
		.frames = &job->frames,
		.names = reachable.names,
		.inline_frames = request->inline_frames,
		.symbols_suffice = request->format->names_only && !request->inline_frames &&
				   !request->focus && !request->ignore,
		.for_source = request->format->options & OPTIONS_SOURCE,
		.by_thread = needs_threads(request),
		.threads_as_commands = request->view.report.grouping == GROUP_BY_THREAD,
		.weigh_samples = weighs_samples(request),
	};

	graph->counts = job->counts;
	vector_for_each(event, &job->events) {
		size_t column = find_column(job, graph, &leaders, *event);
		size_t first = hits[column].count;
		u64 *step = &graph->columns.items[column].step;

		chain_account(*event, &job->account);
		job_add_hits(job, *event, samples_of(job, *event), &hits[column], &job->account);
		*step = max(*step, step_of(request, *event, &hits[column], first));
	}
	if (job->format->for_go && (err = go_callers_check_named(job)))
		return err;
	for (size_t i = 0; job->format->for_go && i < graph->columns.count; i++)
		go_callers_restore(job, &hits[i]);
	call_graph_build(graph, hits, job->catalog, &settings, &job->account);
	return NULL;
}

#define FOR_CALLERS FOR_FRAME_POINTERS ", or record with --call-graph dwarf"

/* Nothing marks a chain that a missing frame pointer has cut, but it mostly ends at once. */
static void check_callers(const struct column *column, struct account *cut_stacks)
{
	if (column->callerless <= column->samples / COMMON_SHARE)
		return;

	char *text __free =
		column->has_callers ?
			path_format(
				"%.0f%% of the samples of %s have no known caller; " FOR_CALLERS,
				percent(column->callerless, column->samples), column->name) :
			path_format(
				"%s has no call chains, so this is a flat profile; " FOR_CALLERS,
				column->name);

	account_note(cut_stacks, "%s", text);
	if (column->callerless > column->samples / 2)
		message_warning("%s", text);
}

/* One side of a comparison may lack the code that --focus chooses. The old side is built first. */
static bool may_be_empty(const struct job *job)
{
	const struct view *old = job->baseline ? job->baseline->profile : NULL;

	return job->request->compares && (job->request->focus || job->request->ignore) &&
	       (!old || old->graph.stacks.count);
}

static struct error *check_graph(struct job *job, struct view *view)
{
	const struct call_graph *graph = &view->graph;
	u64 weight = 0;

	if (!graph->stacks.count && !may_be_empty(job))
		return error_failure(
			"the profile would be empty; check %s%s",
			job->request->focus || job->request->ignore ?
				"--focus and --ignore, in which ()[]*+ need a \\ to be part of a name, and which see the names of --full-names" :
				"--filter and --weight",
			buffer_text(&job->account.lines));

	vector_for_each(column, &graph->columns) {
		accumulate(&weight, column->weight);
		if (job->request->format->about_calls)
			check_callers(column, &view->cut_stacks);
	}
	if (!weight && graph->stacks.count)
		return error_failure(
			"the profile would be empty, as every sample weighs 0; try --weight=samples");
	buffer_printf(&job->description, "%zu stack%s in %zu function%s", graph->stacks.count,
		      plural(graph->stacks.count), graph->routines.count,
		      plural(graph->routines.count));
	return NULL;
}

/* This must precede --focus, which would hide the code that has no names. */
static struct error *check_names(const struct job *job, struct view *view)
{
	const struct view *old = job->baseline ? job->baseline->profile : NULL;
	enum grouping grouping = job->request->view.report.grouping;
	bool names_unused = job->format->options & OPTIONS_ROWS && !job->request->focus &&
			    !job->request->ignore &&
			    (grouping == GROUP_BY_OBJECT || grouping == GROUP_BY_COMMAND);

	if (!job->request->compares || names_unused)
		return NULL;
	name_coverage_init(&view->coverage, &view->graph, job->catalog);
	return old ? name_coverage_compare(&old->coverage, &view->coverage) : NULL;
}

static struct error *compare_with(struct view *view, struct view *old)
{
	const struct column *before = old->graph.columns.items, *after = view->graph.columns.items;

	if (view->settings.absolute && strcmp(before->unit, after->unit) != 0)
		return error_failure(
			"--absolute cannot compare %s of %s with %s of %s; leave it out, or record one event twice",
			before->unit, before->name, after->unit, after->name);
	if (strcmp(before->name, after->name) != 0)
		message_warning("this compares two events, %s and %s", before->name, after->name);
	view->baseline = old;
	comparison_align(&old->graph, &view->graph);
	return NULL;
}

static struct error *build(struct job *job, void *profile)
{
	hit_vector *hits __free = memory_calloc(job->events.count, sizeof(*hits));
	struct view *view = profile;
	struct error *err = check_named_binaries(job) ?: build_graph(job, &view->graph, hits);

	for (size_t i = 0; i < job->events.count; i++)
		vector_deinit(&hits[i]);
	if (err || (err = check_names(job, view)) ||
	    (err = stack_filter_apply(job->request->focus, job->request->ignore, &view->graph,
				      &job->account)))
		return err;
	view->account = &job->account;
	view->catalog = job->catalog;
	view->settings = job->request->view;
	view->settings.width = job->terminal_width;
	missing_names_note(job->counts, &job->events, job->catalog, &job->account);
	vector_for_each(event, &job->events)
		chain_list_common_faults(*event, &view->cut_stacks);
	if ((err = check_graph(job, view)))
		return err;
	return job->baseline ? compare_with(view, job->baseline->profile) : NULL;
}

static void deinit(void *profile)
{
	struct view *view = profile;

	account_deinit(&view->cut_stacks);
	name_coverage_deinit(&view->coverage);
	call_graph_deinit(&view->graph);
}

const struct model view_model = {
	.size = sizeof(struct view),
	.options = OPTIONS_SKID | OPTIONS_VIEW,
	.perf_symbols = true,
	.all_objects = true,
	.debug_info = true,
	.needs = needs,
	.build = build,
	.deinit = deinit,
};

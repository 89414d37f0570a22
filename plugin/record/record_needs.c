// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/event_kind.h>
#include <profgen/counts/event_name.h>
#include <profgen/jobs/job.h>
#include <profgen/models/branch_model.h>

#include "frame_pointers.h"
#include "record_needs.h"
#include "run_ahead/burst_event.h"

static bool is_view(const struct request *request)
{
	return request->format->model->options & OPTIONS_VIEW;
}

/* A process that we did not start is never paused unasked. */
static bool implies_branch_stacks(const struct record_options *options,
				  const struct request *request)
{
	const struct model *model = request->format->model;

	return !options->refuses_branch_stacks && record_follows_command(&options->own.record) &&
	       (model->options & OPTIONS_ONE_BINARY || model == &branch_model) &&
	       !request->symbolizer.leading_ip_only && !request->events.count && !request->kernel;
}

struct event_needs record_needs(const struct record_options *options)
{
	struct event_needs needs = { .branches = options->own.record.branch_stacks,
				     .may_run_ahead = options->own.record.branch_stacks,
				     .kernel = options->own.record.all_cpus,
				     .by_name = options->streams };

	vector_for_each(request, &options->shared.requests) {
		needs.may_run_ahead |= implies_branch_stacks(options, request);
		needs.branches |= !is_view(request) || request->events.count;
		needs.time |= is_view(request) || request->format->model->saves_counts;
		needs.every_caller |=
			request->format->for_go && has_suffix(request->output, ".pgo");
		needs.kernel |= request->kernel;
		vector_for_each(name, &request->events)
			needs.user_only |= event_name_split(*name).modifiers &
					   event_name_split("a:u").modifiers;
	}
	needs.user_only &= !options->own.record.off_cpu;
	return needs;
}

static bool counts_misses(const struct event_plan *plan, const struct request *request)
{
	return plan->settings->misses && !request->events.count &&
	       request->symbolizer.leading_ip_only;
}

static struct error *check_name(const struct event_plan *plan, const char *name)
{
	struct buffer list __buffer = {};

	if (plan->runs_ahead && event_name_fits(name, BURST_EVENT_NAME))
		return NULL;
	array_for_each(planned, plan->roles) {
		if (!planned->event)
			continue;
		if (event_name_fits(name, planned->spec) || !strcmp(name, planned->event->name))
			return NULL;
		buffer_printf(&list, "%s%s", list.bytes.count ? " and " : "", planned->event->name);
	}
	return error_usage(
		"--perf-event=%s matches nothing that would be recorded here (%s); leave it out, or use perf record",
		name, buffer_text(&list));
}

static struct error *check_request(const struct event_plan *plan, const struct request *request)
{
	struct error *err;

	if (request->filter || request->field)
		return error_usage(
			"%s is for the fields of tracepoints, and record takes none; use perf record -e TRACEPOINT, and then perf profgen",
			request->filter ? "--filter" : "--weight=FIELD");
	if (event_plan_has_spe(plan))
		return NULL;
	if (!plan->roles[ROLE_MISSES].event && counts_misses(plan, request))
		return error_failure(
			"this machine offers perf no branch-miss event, so %s cannot be made; "
			"leave out that profile, or record on a machine with hardware counters",
			request->output ?: request->output_dir);
	vector_for_each(name, &request->events)
		if ((err = check_name(plan, *name)))
			return err;
	return NULL;
}

struct error *record_check_events(const struct record_options *options,
				  const struct event_plan *plan)
{
	struct error *err;

	if (plan->runs_ahead && plan->settings->all_cpus && !plan->settings->cgroup)
		return error_usage(
			"this machine records no branch stacks, and run-ahead will not pause every process; "
			"give --pid or --cgroup in place of --all-cpus, or leave out -b");
	if (plan->runs_ahead && plan->settings->off_cpu)
		return error_usage(
			"the pauses of run-ahead would count as waits; make one recording with --off-cpu, and another for the optimiser");
	if (plan->settings->off_cpu && !plan->needs.time)
		return error_usage("--off-cpu is for views, and no output is one; leave it out");
	vector_for_each(request, &options->shared.requests)
		if ((err = check_request(plan, request)))
			return err;
	if (plan->settings->misses && !plan->roles[ROLE_MISSES].event && !event_plan_has_spe(plan))
		message_warning(
			"this machine offers perf no branch-miss event, so --misses adds nothing");
	return NULL;
}

/* Such a program may only be a shell or a launcher. Without any symbols we cannot tell. */
static bool may_start_others(const struct elf_file *file)
{
	static const char *const patterns[] = { "exec[lv]*", "fexecve*", "posix_spawn*",
						"syscall.*Exec*" };
	Elf_Scn *names = elf_file_section(file, ".strtab") ?: elf_file_section(file, ".dynstr");

	for (struct cursor in = elf_file_contents(file, names); cursor_left(&in);) {
		const char *name = cursor_string(&in);

		array_for_each(pattern, patterns)
			if (!fnmatch(*pattern, name, 0))
				return true;
	}
	return !names;
}

/* Leads to the program of the one process that is recorded; NULL if there are several. */
static char *program_link(const struct record_settings *settings, pid_t command)
{
	if (settings->all_cpus || (settings->pids && strchr(settings->pids, ',')))
		return NULL;
	return settings->pids ? path_format("/proc/%s/exe", settings->pids) :
				path_format("/proc/%d/exe", command);
}

/* The path of the one program that is recorded, or NULL if that is not known. */
static char *only_program(const struct record_settings *settings, pid_t command)
{
	char *link __free = program_link(settings, command);
	char *path __free = link ? memory_watch(realpath(link, NULL)) : NULL;
	struct elf_file *file = path ? elf_file_try(path, &(struct build_id){}) : NULL;
	struct stat running;
	bool known = file && !stat(link, &running) && same_file(&running, &file->status) &&
		     !may_start_others(file);

	elf_file_close(file);
	return known ? take(path) : NULL;
}

static struct error *check_program(const struct options *options, const struct request *request,
				   const char *path)
{
	struct catalog catalog __cleanup(catalog_deinit) = { .debug_dirs = &options->debug_dirs };
	struct binary *binary;
	struct error *err = catalog_add(&catalog, path, request->debug_binary, &binary);

	if (err)
		return err;
	binary->image.package = request->dwp;
	return request->format->model->check(request, binary);
}

struct error *record_check_programs(const struct record_options *options, pid_t command)
{
	struct error *err;

	vector_for_each(request, &options->shared.requests) {
		if (!options->streams || !request->format->model->check || request->output_dir ||
		    (request->kernel && !request->binary))
			continue;

		char *path __free = request->binary ? memory_strdup(request->binary) :
						      only_program(&options->own.record, command);

		if (path && (err = check_program(&options->shared, request, path)))
			return error_wrap(err, "nothing was recorded");
	}
	return NULL;
}

void record_choose_chains(const struct record_options *options, struct event_plan *plan,
			  pid_t command)
{
	char *link __free = program_link(plan->settings, command);
	const char *chains = event_plan_chains(plan, ROLE_TIME);
	bool wants_calls = !options->streams && !plan->settings->branch_stacks;

	vector_for_each(request, &options->shared.requests)
		wants_calls |= is_view(request);
	if (!wants_calls || !link || plan->settings->call_graph || strcmp(chains, "fp") != 0 ||
	    !program_lacks_frame_pointers(link))
		return;
	/* An optimiser's profile needs the higher rate more than it needs the callers. */
	if (!plan->needs.branches)
		event_plan_copy_stacks(plan);
	plan->lacks_frame_pointers = true;
}

static const char *event_for(const struct event_plan *plan, const struct request *request)
{
	if (counts_misses(plan, request))
		return plan->roles[ROLE_MISSES].event->name;
	if (is_view(request) && plan->roles[ROLE_TIME].event)
		return plan->roles[ROLE_TIME].event->name;
	return plan->runs_ahead ? BURST_EVENT_NAME : event_plan_execution(plan)->name;
}

void record_name_events(struct record_options *options, const struct event_plan *plan)
{
	string_vector *words = &options->words;
	size_t at = 0;

	vector_for_each(request, &options->shared.requests) {
		const struct model *model = request->format->model;

		if (plan->roles[ROLE_MISSES].event && !request->events.count &&
		    model != &branch_model && !model->saves_counts) {
			vector_insert(words, at, event_for(plan, request));
			vector_insert(words, at, "--perf-event");
			if (is_view(request) && plan->roles[ROLE_WAITS].event)
				vector_insert(words, at, "--perf-event=" WAIT_EVENT_NAME);
		}
		while (at < words->count && !word_is_option(words->items[at++], "next"))
			;
	}
}

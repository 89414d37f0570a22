// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include <profgen/base/interrupt.h>
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/event_name.h>
#include <profgen/models/branch_model.h>
#include <profgen/options/help.h>
#include <profgen/session/protected_file.h>
#include <profgen/session/session.h>

#include "record.h"
#include "record_options.h"
#include "script.h"

struct record {
	struct record_options options;
	struct recorder recorder;
};

static void record_deinit(struct record *record)
{
	record_options_deinit(&record->options);
}

/* What the plugin would refuse, it would refuse only with the command under way. */
static struct error *check_profiles(struct record *record)
{
	const struct options *options = &record->options.shared;
	struct session session;

	if (options->input)
		return error_usage(
			"record either keeps the recording, which -i names, or streams it into profiles; "
			"for both, record first and then run perf profgen");
	vector_for_each(argument, &options->perf_arguments)
		if (!has_prefix(*argument, "--comms="))
			return error_usage("%s is for an existing recording, not for record",
					   *argument);
	vector_for_each(request, &options->requests) {
		if (request->unsymbolized_profile)
			return error_usage("--unsymbolized-profile takes the place of record");
		if (request->binary && access(request->binary, R_OK))
			return error_failure("cannot read %s: %m; check --binary", request->binary);
	}

	struct error *err = session_init(&session, options);

	if (!err && session_uses_standard_output(&session) && record->recorder.command) {
		record->recorder.command_output = STDERR_FILENO;
		if (!options->quiet)
			message_note(
				"a profile takes standard output, so the command's goes to standard error");
	}
	session_deinit(&session);
	return err;
}

static bool counts_misses(const struct record *record, const struct request *request)
{
	return record->options.own.record.misses && !request->events.count &&
	       request->symbolizer.leading_ip_only;
}

static struct error *check_events(const struct record *record, const struct request *request)
{
	const struct probed_event *execution = record->recorder.plan.execution;
	const struct probed_event *misses = record->recorder.plan.misses;

	if (execution->detail == SAMPLES_SPE)
		return NULL;
	if (!misses && counts_misses(record, request))
		return error_failure(
			"this machine offers perf no branch-miss event, so %s cannot be made; "
			"leave out that profile, or record on a machine with hardware counters",
			request->output ?: request->output_dir);
	vector_for_each(name, &request->events)
		if (!event_name_fits(*name, record->recorder.plan.execution_spec) &&
		    !(misses && event_name_fits(*name, record->recorder.plan.miss_spec)))
			return error_usage(
				"--perf-event=%s matches nothing that would be recorded here (%s%s%s); leave it out, or use perf record",
				*name, execution->name, misses ? " and " : "",
				misses ? misses->name : "");
	return NULL;
}

static bool wants_kernel(const struct record *record)
{
	vector_for_each(request, &record->options.shared.requests)
		if (request->kernel)
			return true;
	return record->options.own.record.all_cpus;
}

static const char *details_of(const struct event_plan *plan)
{
	if (plan->execution->detail == SAMPLES_SPE)
		return "single branches";
	if (plan->execution->detail == SAMPLES_BRANCH_STACKS)
		return event_plan_has_chains(plan) ? "branch stacks and call chains" :
						     "branch stacks";
	return event_plan_has_chains(plan) ? "call chains" : "no call chains";
}

static struct error *choose_events(struct record *record)
{
	struct event_plan *plan = &record->recorder.plan;
	struct error *err = event_probe(plan, &record->options.own.record, wants_kernel(record),
					record->options.streams);

	if (err)
		return err;
	vector_for_each(request, &record->options.shared.requests)
		if ((err = check_events(record, request)))
			return err;
	if (record->options.own.record.misses && !plan->misses &&
	    plan->execution->detail != SAMPLES_SPE)
		message_warning(
			"this machine offers perf no branch-miss event, so --misses adds nothing");
	if (record->options.shared.quiet)
		return NULL;
	message_note("recording %s with %s: %s", plan->execution_spec, details_of(plan),
		     plan->execution->reason);
	if (plan->misses)
		message_note("recording branch misses as %s: %s", plan->miss_spec,
			     plan->misses->reason);
	if (!record->recorder.command && plan->settings->seconds < 0)
		message_note("recording until Ctrl-C%s",
			     plan->settings->pids ? ", or until the process ends" : "");
	return NULL;
}

/* The plugin never chooses between two events, so name one for each profile that takes one. */
static struct error *name_events(struct record *record)
{
	const struct event_plan *plan = &record->recorder.plan;
	string_vector *words = &record->options.words;
	size_t at = 0;

	vector_for_each(request, &record->options.shared.requests) {
		const struct probed_event *event =
			counts_misses(record, request) ? plan->misses : plan->execution;

		if (!request->events.count && request->format->model != &branch_model &&
		    (!vector_insert(words, at, event->name) ||
		     !vector_insert(words, at, "--perf-event")))
			return &error_no_memory;
		while (at < words->count && !word_is_option(words->items[at++], "next"))
			;
	}
	return NULL;
}

static struct error *record_to_profiles(struct record *record, int *status)
{
	struct error *err = check_profiles(record) ?: choose_events(record);

	if (err || (record->recorder.plan.misses && (err = name_events(record))))
		return err;
	return script_run(&record->options.shared, (int)record->options.words.count,
			  (char *const *)record->options.words.items, &record->recorder, -1,
			  status);
}

static struct error *check_place(const struct record *record, const struct output *output)
{
	enum protected_kind kind = protected_file_kind(output);
	const char *loss = kind == PROTECTED_RECORDING ? NULL : protected_file_name(kind);
	struct stat status;

	if (output->kind != OUTPUT_FILE)
		return error_usage("record keeps its recording in a regular file, and %s is none",
				   output->name);
	for (char *const *word = record->recorder.command;
	     word && *word && !kind && output->existed; word++)
		if (!stat(*word, &status) && same_file(&status, &output->status) && status.st_size)
			loss = "a file that the command names";
	if (!loss)
		return NULL;
	return error_usage(
		"the recording %s would replace %s; -i names the file that record writes, so give it another name",
		output->name, loss);
}

/* An earlier recording is meant to be replaced. Whatever else is there gets a new name. */
static struct error *set_aside(const struct output *output)
{
	struct stat status;

	if (stat(output->target, &status) || !status.st_size ||
	    protected_file_kind(output) == PROTECTED_RECORDING)
		return NULL;
	for (unsigned int number = 0;; number++) {
		char *aside __free = path_format("%s.old%.0u", output->target, number);

		if (!aside)
			return &error_no_memory;
		if (!lstat(aside, &status))
			continue;
		if (rename(output->target, aside))
			return error_failure("cannot rename %s, which is no recording: %m",
					     output->name);
		message_warning("%s was no recording, so it is kept as %s", output->name, aside);
		return NULL;
	}
}

static struct error *record_to_file(struct record *record)
{
	const char *name = record->options.shared.input ?: "perf.data";
	struct output output __cleanup(output_deinit);
	struct error *err = output_init(&output, name);

	/* The output's own advice would be to use -o. */
	if (err) {
		error_destroy(err);
		return error_failure("cannot write %s; choose another place with -i", name);
	}
	if ((err = check_place(record, &output)) || (err = choose_events(record)))
		return err;
	interrupt_catch();
	if ((err = output_open(&output, -1)))
		return err;
	/* As private as perf would make it: it shows addresses and command lines. */
	fchmod(output.buffer.sink, 0600);
	if ((err = recorder_start(&record->recorder, output_path_so_far(&output), -1)) ||
	    (err = recorder_finish(&record->recorder)) || (err = output_close(&output)) ||
	    (err = set_aside(&output)) || (err = output_publish(&output)))
		return err;
	output_commit(&output);
	if (!record->options.shared.quiet)
		message_note("wrote %s", name);
	return NULL;
}

struct error *record_run(int argc, char *const *argv, int *status)
{
	struct record record __cleanup(record_deinit) = { .recorder.command_output =
								  STDOUT_FILENO };
	struct error *err = record_options_parse(&record.options, argc, argv);

	if (err)
		return err;
	if (options_ask_for_help(&record.options.shared))
		return help_print(&record.options.shared);
	if (record.options.shared.inputs.count > 1)
		return error_usage("--perfdata is given twice, and record writes one file");
	record.recorder.command = record.options.command;
	return record.options.streams ? record_to_profiles(&record, status) :
					record_to_file(&record);
}

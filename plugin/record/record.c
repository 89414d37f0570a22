// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include <profgen/base/interrupt.h>
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/options/help.h>
#include <profgen/record/record.h>
#include <profgen/runner/script.h>
#include <profgen/session/protected_file.h>
#include <profgen/session/session.h>

#include "record_account.h"
#include "record_needs.h"
#include "recorder.h"

struct record {
	struct stream_feed feed; /* first, so that its operations can find the rest */
	struct record_options options;
	struct recorder recorder;
	int command_output; /* the descriptor that becomes the command's standard output */
};

static void record_deinit(struct record *record)
{
	recorder_deinit(&record->recorder);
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
		record->command_output = STDERR_FILENO;
		if (!options->quiet)
			message_note(
				"a profile takes standard output, so the command's goes to standard error");
	}
	session_deinit(&session);
	return err;
}

static struct error *start_bursts(struct recorder *recorder)
{
	const struct record_settings *settings = recorder->plan.settings;
	struct error *err = burst_event_start(&recorder->bursts, settings, recorder->keeper.tracer,
					      recorder->keeper.command);

	if (!err || settings->branch_stacks)
		return err ? error_wrap(
				     err,
				     "this machine records no branch stacks, and run-ahead cannot work") :
			     NULL;
	message_warning("the profile will be estimated from time, as run-ahead cannot work: %s",
			err->text);
	error_destroy(err);
	recorder->plan.runs_ahead = false;
	return NULL;
}

static struct error *start(struct record *record)
{
	struct record_options *options = &record->options;
	struct recorder *recorder = &record->recorder;
	const struct record_settings *settings = &options->own.record;
	struct error *err;

	if ((err = event_probe(&recorder->plan, settings, record_needs(options))) ||
	    (err = record_check_events(options, &recorder->plan)) ||
	    (err = keeper_start(&recorder->keeper, settings, options->command,
				record->command_output, recorder->plan.runs_ahead)) ||
	    (err = record_check_programs(options, recorder->keeper.command)) ||
	    (recorder->plan.runs_ahead && (err = start_bursts(recorder))))
		return err;
	record_choose_chains(options, &recorder->plan, recorder->keeper.command);
	if (!options->shared.quiet)
		record_announce(recorder);
	return recorder_start(recorder);
}

static struct error *finish(struct record *record)
{
	struct recorder *recorder = &record->recorder;
	struct error *err = recorder_finish(recorder);

	if (err)
		return err;
	record_give_account(recorder, &record->options.shared);
	if (!recorder->samples && recorder->plan.settings->off_cpu && recorder->plan.settings->pids)
		return error_failure(
			"no thread ran while it was recorded, so nothing was written; a debugger shows where a blocked process waits");
	if (!recorder->samples && !recorder->has_trace)
		return error_failure(
			"the recording has no samples, so nothing was written; record %s, or with a smaller --count",
			record_follows_command(recorder->plan.settings) ?
				"a longer run" :
				"while the processes are busy");

	bool for_later = recorder->file;

	vector_for_each(request, &record->options.shared.requests)
		for_later |= request->format->model->saves_counts;
	sampled_binaries_keep(&recorder->binaries, &record->options.shared.debug_dirs, for_later);
	return NULL;
}

static ssize_t read_stream(struct stream_feed *feed, void *block, size_t room)
{
	return recorder_read(&((struct record *)feed)->recorder, block, room);
}

static struct error *finish_stream(struct stream_feed *feed)
{
	return finish((struct record *)feed);
}

static struct error *record_to_profiles(struct record *record, int *status)
{
	struct record_options *options = &record->options;
	struct recorder *recorder = &record->recorder;
	struct error *err;

	if ((err = check_profiles(record)) || (err = start(record)))
		return err;
	record_name_events(options, &recorder->plan);
	record->feed = (struct stream_feed){ read_stream, finish_stream,
					     event_plan_has_spe(&recorder->plan) };
	return script_run(&options->shared, (int)options->words.count,
			  (char *const *)options->words.items, &record->feed, -1, status);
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

/* An earlier recording is meant to be replaced. Whatever else is there needs a new name. */
static char *name_aside(const struct output *output)
{
	struct stat status;

	if (stat(output->target, &status) || !status.st_size ||
	    protected_file_kind(output) == PROTECTED_RECORDING)
		return NULL;
	for (unsigned int number = 0;; number++) {
		char *aside __free = path_format("%s.old%.0u", output->target, number);

		if (lstat(aside, &status))
			return take(aside);
	}
}

static struct error *publish(struct output *output)
{
	char *aside __free = name_aside(output);

	if (aside && rename(output->target, aside))
		return error_failure("cannot rename %s, which is no recording: %m", output->name);

	struct error *err = output_publish(output) ? NULL : output_error(output);

	output_commit(output);
	if (!err)
		memory_forgive_failure();
	if (aside)
		message_warning("%s was no recording, so it is kept as %s", output->name, aside);
	return err;
}

static struct error *read_to_end(struct record *record, const struct output *output)
{
	ssize_t size;

	/* To finish a file takes a moment, so a second Ctrl-C need not give it up. */
	do {
		interrupt_take();
		size = recorder_read(&record->recorder, NULL, 0);
	} while (size < 0 && errno == EINTR && !output->buffer.failure);
	if (size < 0 && !output->buffer.failure)
		return error_failure("cannot read the stream from perf record: %m");
	return size ? NULL : finish(record);
}

static struct error *save(struct record *record, struct output *output)
{
	struct recording_writer writer __cleanup(
		recording_writer_deinit) = { .out = &output->buffer };

	record->recorder.file = &writer;

	struct error *err = start(record) ?: read_to_end(record, output);

	record->recorder.file = NULL;
	if (err)
		return err;
	interrupt_take();
	if (record->recorder.bursts.attr.size)
		recording_writer_name_last_event(&writer, BURST_EVENT_NAME);
	recording_writer_finish(&writer);
	return output_close(output);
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
	if ((err = check_place(record, &output)) || (err = output_open(&output, -1)))
		return err;
	/* As private as perf would make it: it shows addresses and command lines. */
	fchmod(output.buffer.sink, 0600);
	if ((err = save(record, &output)) || (err = publish(&output)))
		return err;
	if (!record->options.shared.quiet)
		message_note("wrote %s", name);
	return NULL;
}

struct error *record_run(int argc, char *const *argv, int *status)
{
	struct record record __cleanup(record_deinit) = { .command_output = STDOUT_FILENO };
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

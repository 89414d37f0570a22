// SPDX-License-Identifier: GPL-2.0-only
/* The program behind `perf profgen`. It parses the command line, and carries out the command. */
#include <profgen/base/message.h>
#include <profgen/inputs/counts_input.h>
#include <profgen/options/help.h>
#include <profgen/options/option_parser.h>
#include <profgen/record/record.h>
#include <profgen/runner/script.h>
#include <profgen/session/session.h>

#include "check.h"
#include "diff.h"
#include "flags.h"
#include "merge.h"

static struct error *run_alone(const struct options *options)
{
	struct session session;
	struct error *err = session_init(&session, options) ?: session_finish(&session);

	session_deinit(&session);
	return err;
}

static struct error *add_recordings(struct options *options, int *status)
{
	struct error *err = counts_input_check(options, "give one recording");

	if (err)
		return err;
	vector_for_each(request, &options->requests)
		request->from_counts = true;

	struct session session __cleanup(session_deinit);

	elf_file_allow_many();
	err = session_init(&session, options);
	for (size_t i = 0; !err && !*status && i < options->inputs.count; i++)
		err = counts_input_add_any(&session, options->inputs.items[i], status);
	return err || *status ? err : session_finish(&session);
}

static enum command command_named(const char *word)
{
	for (enum command command = COMMAND_RECORD; word && command < COMMAND_COUNT; command++)
		if (!strcmp(word, command_names[command]))
			return command;
	return COMMAND_PROFILES;
}

static struct error *run(int argc, char **argv, int *status)
{
	enum command command = command_named(argc > 0 ? argv[0] : NULL);
	int named = command != COMMAND_PROFILES;

	if (command == COMMAND_RECORD)
		return record_run(argc - 1, argv + 1, status);

	struct options options __cleanup(options_deinit);
	struct error *err = options_parse_for(command, &options, argc - named, argv + named);

	if (err)
		return err;
	if (options_ask_for_help(&options))
		return help_print(&options);
	if (command == COMMAND_MERGE)
		return merge_run(&options);
	if (command == COMMAND_CHECK)
		return check_run(&options);
	if (command == COMMAND_DIFF)
		return diff_run(&options, status);
	if (command == COMMAND_FLAGS)
		return flags_run(&options);
	if (options.inputs.count > 1)
		return add_recordings(&options, status);
	return options_need_recording(&options) ?
		       script_run(&options, argc, argv, NULL, -1, status) :
		       run_alone(&options);
}

int main(int argc, char **argv)
{
	int status = 0;

	memory_catch_libdw();
	return message_error(run(argc - 1, argv + 1, &status)) ?: status;
}

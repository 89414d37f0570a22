// SPDX-License-Identifier: GPL-2.0-only
/* The program behind `perf profgen`: it does what needs no recording, and starts perf for the rest.
 */
#include <profgen/base/message.h>
#include <profgen/options/help.h>
#include <profgen/options/option_parser.h>
#include <profgen/record/record.h>
#include <profgen/runner/script.h>
#include <profgen/session/session.h>

#include "check.h"
#include "counts_input.h"
#include "diff.h"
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

static struct error *make_profiles(int argc, char **argv, int *status)
{
	struct options options __cleanup(options_deinit);
	struct error *err = options_parse(&options, argc, argv);

	if (err)
		return err;
	if (options_ask_for_help(&options))
		return help_print(&options);
	if (options.inputs.count > 1)
		return add_recordings(&options, status);
	return options_need_recording(&options) ?
		       script_run(&options, argc, argv, NULL, -1, status) :
		       run_alone(&options);
}

static struct error *run(int argc, char **argv, int *status)
{
	if (argc > 0 && !strcmp(argv[0], "record"))
		return record_run(argc - 1, argv + 1, status);
	if (argc > 0 && !strcmp(argv[0], "merge"))
		return merge_run(argc - 1, argv + 1);
	if (argc > 0 && !strcmp(argv[0], "check"))
		return check_run(argc - 1, argv + 1);
	if (argc > 0 && !strcmp(argv[0], "diff"))
		return diff_run(argc - 1, argv + 1, status);
	return make_profiles(argc, argv, status);
}

int main(int argc, char **argv)
{
	int status = 0;

	memory_catch_libdw();
	return message_error(run(argc - 1, argv + 1, &status)) ?: status;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/wait.h>

#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>
#include <profgen/runner/perf_command.h>

#include "perf_failure.h"

/* perf's rule, which guards root against a recording that someone has planted. */
static bool is_foreign(const struct options *options, const struct stat *file)
{
	return file->st_uid && file->st_uid != geteuid() && !options_for_perf(options, "--force");
}

static struct error *check_file(const struct options *options, const char *file, const char *name)
{
	char *header __free = recording_header_path(file);
	struct recording recording __recording = recording_open(header);
	struct stat status;

	if (recording.fd < 0 || fstat(recording.fd, &status))
		return error_failure("cannot read %s: %m; name a recording with -i", header);
	if (is_foreign(options, &status))
		return error_failure(
			"%s belongs to another user; to read it all the same, add --force", name);
	return recording_check(&recording, name);
}

struct error *perf_failure(const struct options *options, const char *file, const char *name,
			   int wait_status)
{
	struct error *err;

	if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGINT)
		return &error_interrupted;
	if (!wait_status)
		return error_failure(
			"%s ended without running the plugin to its end, so nothing was written; "
			"unless it says why above, check that %s is perf 5.14 or later",
			perf_command_program(), getenv("PERF") ? "$PERF" : "it");
	if (file && (err = check_file(options, file, name)))
		return err;
	if (WIFSIGNALED(wait_status))
		return error_failure(
			"perf was ended by a signal (%s), and nothing was written; unless you stopped it, the recording is corrupt or memory ran out",
			strsignal(WTERMSIG(wait_status)));
	if ((err = options_explain_refusal(options)))
		return err;
	return error_failure(
		"perf could not read %s (status %d), so nothing was written; unless it says otherwise above, "
		"the recording is corrupt or needs a newer perf (5.14 at least)",
		name, WEXITSTATUS(wait_status));
}

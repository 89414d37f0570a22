// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>

#include "launcher.h"
#include "recorder.h"

/* A copy that children inherit, clear of the standard three. */
static int inheritable(int fd)
{
	return fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
}

static struct error *start_perf(struct recorder *recorder, const char *output, int stream,
				int reports)
{
	int their_output __close = inheritable(recorder->command_output);
	int their_reports __close = inheritable(reports);
	char *self __free = memory_watch(realpath("/proc/self/exe", NULL));

	if (their_output < 0 || their_reports < 0 || !self)
		return error_failure("cannot prepare to run %s: %m", recorder->command[0]);

	char *output_number __free = path_format("%d", their_output);
	char *reports_number __free = path_format("%d", their_reports);
	string_vector arguments __vector = {};

	if (!output_number || !reports_number ||
	    !event_plan_command(&recorder->plan, output, &arguments) ||
	    !child_add(&arguments, self, LAUNCHER_WORD, output_number, reports_number))
		return &error_no_memory;
	for (char *const *word = recorder->command; *word; word++)
		if (!vector_push(&arguments, *word))
			return &error_no_memory;
	if (!vector_push(&arguments, NULL))
		return &error_no_memory;
	return child_start_perf(&recorder->child, &arguments, -1, stream, -1);
}

struct error *recorder_start(struct recorder *recorder, const char *output, int stream)
{
	int ends[2];

	/* Not blocking: the launcher may outlive a perf that crashes. */
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return error_failure("cannot make a pipe: %m");

	struct error *err = start_perf(recorder, output, stream, ends[1]);

	close(ends[1]);
	if (err)
		close(ends[0]);
	else
		recorder->reports = ends[0];
	return err;
}

static void warn_of_failure(const char *command, int wait_status)
{
	if (WIFSIGNALED(wait_status))
		message_warning("%s was ended by a signal (%s); its samples are used all the same",
				command, strsignal(WTERMSIG(wait_status)));
	else if (wait_status)
		message_warning("%s exited with status %d; its samples are used all the same",
				command, WEXITSTATUS(wait_status));
}

struct error *recorder_finish(struct recorder *recorder)
{
	const char *command = recorder->command[0];
	int status = child_wait(&recorder->child);
	int reports __close = recorder->reports;
	struct launch_report report;
	bool reported = read(reports, &report, sizeof(report)) == sizeof(report);
	/* perf completes its output, and then raises the signal again. */
	bool ctrl_c = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;

	if (reported && report.failure)
		return error_failure("cannot run %s: %s", command, strerror(report.failure));
	if (ctrl_c)
		return reported ? NULL : &error_interrupted;
	if (WIFSIGNALED(status) && recorder->child.signalled)
		return &error_interrupted;
	if (WIFSIGNALED(status))
		return error_failure(
			"perf record was ended by a signal (%s), so nothing was written",
			strsignal(WTERMSIG(status)));
	if (status)
		return error_failure(
			"perf record failed with status %d, so nothing was written; its own message is above",
			WEXITSTATUS(status));
	if (!reported)
		return error_failure("perf record ended before %s did, so nothing was written",
				     command);
	warn_of_failure(command, report.wait_status);
	return NULL;
}

void recorder_abandon(struct recorder *recorder)
{
	child_kill(&recorder->child);
	close(recorder->reports);
}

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

static const char *name_of(const struct recorder *recorder)
{
	return recorder->command ? recorder->command[0] : "the wait";
}

/* With any of these, perf records for as long as its command runs, and signals only that. */
static bool add_target(const struct record_settings *settings, string_vector *arguments)
{
	return (!settings->pids || child_add(arguments, "--pid", settings->pids)) &&
	       (!settings->all_cpus || child_add(arguments, "--all-cpus")) &&
	       (!settings->cgroup || child_add(arguments, "--cgroup", settings->cgroup));
}

static struct error *start_perf(struct recorder *recorder, const char *output, int stream,
				int reports)
{
	int their_output __close = inheritable(recorder->command_output);
	int their_reports __close = inheritable(reports);
	char *self __free = memory_watch(realpath("/proc/self/exe", NULL));

	if (their_output < 0 || their_reports < 0 || !self)
		return error_failure("cannot prepare to run %s: %m", name_of(recorder));

	char *output_number __free = path_format("%d", their_output);
	char *reports_number __free = path_format("%d", their_reports);
	char *seconds __free = path_format("%f", recorder->plan.settings->seconds);
	string_vector arguments __vector = {};

	if (!output_number || !reports_number || !seconds ||
	    !event_plan_command(&recorder->plan, output, &arguments) ||
	    !add_target(recorder->plan.settings, &arguments) ||
	    !child_add(&arguments, "--", self, LAUNCHER_WORD, output_number, reports_number,
		       seconds))
		return &error_no_memory;
	for (char *const *word = recorder->command; word && *word; word++)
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
	const char *command = name_of(recorder);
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
	if (!report.was_stopped)
		warn_of_failure(command, report.wait_status);
	return NULL;
}

void recorder_abandon(struct recorder *recorder)
{
	child_kill(&recorder->child);
	close(recorder->reports);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <profgen/child.h>
#include <profgen/interrupt.h>
#include <profgen/path.h>

const char *child_perf(void)
{
	const char *perf = getenv("PERF");

	return perf && *perf ? perf : "perf";
}

static void become(char *const *arguments, int input, int output)
{
	/* Were we killed, the child would take the end of its input for the end of the recording.
	 */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	signal(SIGPIPE, SIG_DFL);
	if ((input < 0 || dup2(input, STDIN_FILENO) >= 0) &&
	    (output < 0 || dup2(output, STDOUT_FILENO) >= 0))
		execvp(arguments[0], arguments);
}

struct error *child_start(struct child *child, const string_vector *arguments, int input,
			  int output)
{
	int report[2], failure = 0;

	if (pipe2(report, O_CLOEXEC))
		return error_failure("cannot make a pipe: %m");
	child->pid = fork();
	if (!child->pid) {
		become((char *const *)arguments->items, input, output);
		failure = errno;
		_exit(write(report[1], &failure, sizeof(failure)) > 0 ? STATUS_FAILURE :
									STATUS_USAGE);
	}
	if (child->pid < 0)
		failure = errno;
	close(report[1]);
	if (TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof(failure))) > 0)
		child_wait(child);
	close(report[0]);
	if (!failure)
		return NULL;
	return error_failure("cannot run %s: %s; install perf 5.14 or later, or name it in $PERF",
			     arguments->items[0], strerror(failure));
}

int child_wait(struct child *child)
{
	int status = 0;

	do {
		int number = interrupt_take();

		if (number) {
			kill(child->pid, number);
			child->signalled = true;
		}
	} while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR);
	return status;
}

void child_kill(struct child *child)
{
	kill(child->pid, SIGKILL);
	child_wait(child);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <profgen/base/interrupt.h>

#include "child.h"
#include "launcher.h"

/* Returns the descriptor, which the command will not inherit, or -1. */
static int claim(const char *number)
{
	char *end;
	int fd = (int)strtol(number, &end, 10);

	return *end || fd <= STDERR_FILENO || fcntl(fd, F_SETFD, FD_CLOEXEC) ? -1 : fd;
}

struct error *launcher_run(int argc, char *const *argv)
{
	int output = argc > 2 ? claim(argv[0]) : -1, reports = argc > 2 ? claim(argv[1]) : -1;
	struct launch_report report = {};
	struct child command = {};

	if (output < 0 || reports < 0)
		return error_usage(LAUNCHER_WORD " is only for perf profgen record to run");
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	interrupt_catch();
	report.failure = child_start(&command, argv + 2, -1, output, -1);
	/* The terminal gives the command its Ctrl-C, and a second might cut its cleanup short. */
	signal(SIGINT, SIG_IGN);
	if (!report.failure)
		report.wait_status = child_wait(&command);
	if (write(reports, &report, sizeof(report)) < 0)
		return error_failure("cannot report the end of %s: %m", argv[2]);
	return NULL;
}

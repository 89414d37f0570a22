// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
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

static volatile sig_atomic_t time_is_up;

/* child_wait() passes that signal on. */
static void stop_command(int number __unused)
{
	time_is_up = true;
	raise(SIGTERM);
}

static void set_alarm(double seconds)
{
	struct itimerval timer = { .it_value = { (time_t)seconds,
						 (suseconds_t)(fmod(seconds, 1) * 1e6) + 1 } };

	timer.it_value.tv_usec = min(timer.it_value.tv_usec, 999999L);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = stop_command }, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void wait_for_signal(void)
{
	sigset_t all, earlier;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &earlier);
	while (!interrupt_seen())
		sigsuspend(&earlier);
}

static void run_command(char *const *words, int output, struct launch_report *report)
{
	struct child command = {};

	report->failure = child_start(&command, words, -1, output, -1);
	/* The terminal gives the command its Ctrl-C, and a second might cut its cleanup short. */
	signal(SIGINT, SIG_IGN);
	if (!report->failure)
		report->wait_status = child_wait(&command);
}

struct error *launcher_run(int argc, char *const *argv)
{
	int output = argc > 2 ? claim(argv[0]) : -1, reports = argc > 2 ? claim(argv[1]) : -1;
	struct launch_report report = {};

	if (output < 0 || reports < 0)
		return error_usage(LAUNCHER_WORD " is only for perf profgen record to run");

	double seconds = strtod(argv[2], NULL);

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	interrupt_catch();
	if (seconds >= 0)
		set_alarm(seconds);
	if (argc > 3)
		run_command(argv + 3, output, &report);
	else
		wait_for_signal();
	report.was_stopped = time_is_up;
	if (write(reports, &report, sizeof(report)) < 0)
		return error_failure("cannot report the end of the recording: %m");
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <profgen/base/child.h>
#include <profgen/base/clock.h>
#include <profgen/base/interrupt.h>
#include <profgen/base/path.h>

#include "keeper.h"
#include "run_ahead/tracer.h"

/* What the driver sends. The end of the channel means ORDER_STOP too. */
#define ORDER_STOP 's'
#define ORDER_PERF_ENDED 'e'
#define ORDER_FLUSH 'f'

/* timeout(1) and a closing terminal send their signal twice in a row. */
#define ECHO_SECONDS 1

/* The state in the keeper's own process. */
struct watch {
	const struct record_settings *settings;
	int channel, control, answers, child_signals;
	pid_t command;
	bool command_ended, childless, perf_ended;
	struct keeper_report report;
	struct memory_hook hook;
};

static void reap(struct watch *watch)
{
	struct signalfd_siginfo signal;
	int status;
	pid_t pid;

	while (read(watch->child_signals, &signal, sizeof(signal)) > 0)
		;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == watch->command) {
			watch->report.wait_status = status;
			watch->command_ended = true;
		}
	}
	watch->childless = pid < 0;
}

/* Waits for @fd or a child, until @deadline, and says whether @fd can be read. */
static bool wait_for(struct watch *watch, int fd, double deadline)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { watch->child_signals, POLLIN, 0 } };

	poll(fds, ARRAY_SIZE(fds), (int)ceil(1e3 * fmin(fmax(deadline - clock_seconds(), 0), 1e6)));
	reap(watch);
	return fds[0].revents;
}

static bool tell_perf(const struct watch *watch, const char *line)
{
	return write(watch->control, line, strlen(line)) > 0;
}

static void take_order(struct watch *watch, double deadline)
{
	char order = ORDER_STOP;

	if (!wait_for(watch, watch->channel, deadline))
		return;

	bool driver_left = read(watch->channel, &order, 1) != 1;
	char answers[64];

	/* perf empties its buffers whenever it wakes. */
	if (order == ORDER_FLUSH && read(watch->answers, answers, sizeof(answers)) > 0)
		tell_perf(watch, "ping\n");
	watch->perf_ended |= driver_left || order == ORDER_PERF_ENDED;
	watch->report.stopped |= order == ORDER_STOP;
}

/* perf answers only from its main loop, and by then it records. */
static bool wait_for_perf(struct watch *watch)
{
	struct pollfd answer = { watch->answers, POLLIN, 0 };

	if (!tell_perf(watch, "ping\n") || poll(&answer, 1, -1) < 0 || !(answer.revents & POLLIN))
		return false;
	take_order(watch, 0);
	return !watch->report.stopped;
}

/* Adds the CPU time of the attached processes, @times times. False if one has gone. */
static bool add_attached_time(struct watch *watch, double times)
{
	u64_vector pids __vector = {};
	struct process_status status;

	process_parse_list(watch->settings->pids, &pids);
	vector_for_each(pid, &pids) {
		if (!process_read_status((pid_t)*pid, &status))
			return false;
		watch->report.time.user += times * status.time.user;
		watch->report.time.system += times * status.time.system;
	}
	return pids.count;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void take_command_time(struct watch *watch)
{
	struct rusage usage;

	/* The time of a child that still runs is not in it. */
	watch->report.has_time = !getrusage(RUSAGE_CHILDREN, &usage) && watch->childless;
	watch->report.time =
		(struct cpu_time){ seconds_of(usage.ru_utime), seconds_of(usage.ru_stime) };
}

/* With a time limit, a script that only starts its work in the background is not over yet. */
static bool command_is_over(const struct watch *watch)
{
	return watch->command_ended && (watch->settings->seconds < 0 || watch->childless);
}

static void let_run(struct watch *watch)
{
	struct keeper_report *report = &watch->report;
	double began = clock_seconds(), limit = watch->settings->seconds;
	double deadline = limit < 0 ? INFINITY : began + limit;

	report->has_time = add_attached_time(watch, -1);
	if (watch->command)
		kill(watch->command, SIGCONT);
	while (!report->stopped && !command_is_over(watch)) {
		take_order(watch, deadline);
		report->stopped |= clock_seconds() >= deadline ||
				   (watch->perf_ended && !record_follows_command(watch->settings));
	}
	report->end = clock_nanoseconds();
	report->elapsed = clock_seconds() - began;
	report->has_time &= add_attached_time(watch, 1);
}

static void end_descendants(struct watch *watch)
{
	double deadline = clock_seconds() + GRACE_SECONDS;

	reap(watch);
	if (watch->report.began && !watch->childless) {
		process_signal_descendants(SIGTERM);
		process_signal_descendants(SIGCONT);
		while (!watch->childless && clock_seconds() < deadline)
			wait_for(watch, -1, deadline);
		watch->report.had_to_kill = !watch->childless;
	}
	while (!watch->childless && process_signal_descendants(SIGKILL))
		wait_for(watch, -1, clock_seconds() + 0.1);
}

/* Also a hook, as perf would otherwise record on after the keeper has run out of memory. */
static void stop_perf(void *watch)
{
	tell_perf(watch, "stop\n");
}

/* The keeper's first word is the command's ID, or an errno below 0. */
static void keep(struct watch *watch, char *const *command, int output)
{
	struct child child = { .role = CHILD_HELD };
	sigset_t signals;

	/* Orphans become our children, and so cannot slip away. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	int failure = command ? child_start(&child, command, -1, output, -1) : 0;
	pid_t word = failure ? -failure : child.pid;

	/*
	 * The command stays in the terminal's process group. We leave the session too, or else the
	 * command's end would orphan a daemon's group, and Linux would send it SIGHUP.
	 */
	setsid();
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	watch->child_signals = signalfd(-1, &signals, SFD_NONBLOCK);
	watch->command = child.pid;
	memory_hook_add(&watch->hook, stop_perf, watch);
	send(watch->channel, &word, sizeof(word), MSG_NOSIGNAL);
	watch->report.began = !failure && wait_for_perf(watch);
	if (watch->report.began)
		let_run(watch);
	stop_perf(watch);
	/* The signal that ended the command may still be on its way through the driver. */
	while (watch->report.began && !watch->report.stopped && !watch->perf_ended)
		take_order(watch, INFINITY);
	if (!watch->report.began || watch->report.stopped)
		end_descendants(watch);
	/* perf 6.1 fails if its control pipe closes. */
	while (!watch->perf_ended)
		take_order(watch, INFINITY);
	if (record_follows_command(watch->settings))
		take_command_time(watch);
	send(watch->channel, &watch->report, sizeof(watch->report), MSG_NOSIGNAL);
}

static volatile sig_atomic_t channel_of_signals = -1;

static void send_order(int channel, char order)
{
	send(channel, &order, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void stop_recording(int number)
{
	static double first;
	int saved = errno;

	if (!first)
		first = clock_seconds();
	else if (number == SIGINT && clock_seconds() > first + ECHO_SECONDS)
		interrupt_note(number);
	send_order(channel_of_signals, ORDER_STOP);
	errno = saved;
}

/* The caller becomes the tracer, and only its new child returns. */
static void leave_tracer_behind(const struct watch *watch, int channel)
{
	pid_t keeper = fork();
	sigset_t signals;

	if (keeper <= 0) {
		close(channel);
		return;
	}
	close(watch->channel);
	close(watch->control);
	close(watch->answers);
	setsid();
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* The recording can do without the tracer, and the driver warns if it goes. */
	memory_forgive_failure();
	tracer_serve(watch->settings, channel);
	waitpid(keeper, NULL, 0);
	_exit(0);
}

static void end_keeper(void *keeper)
{
	keeper_deinit(keeper);
}

struct error *keeper_start(struct keeper *keeper, const struct record_settings *settings,
			   char *const *command, int output, bool with_tracer)
{
	int channel[2], tracer[2], control[2], answers[2];
	pid_t word = -ECHILD;

	/* What is left open after a failure goes when the driver ends, at once. */
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, tracer) ||
	    pipe2(control, O_CLOEXEC) || pipe2(answers, O_CLOEXEC) ||
	    fcntl(answers[0], F_SETFL, O_NONBLOCK))
		return error_failure("cannot make a pipe: %m");
	channel_of_signals = channel[0];
	interrupt_divert(stop_recording);

	struct watch watch = { settings, channel[1], control[1], answers[0], .child_signals = -1 };

	*keeper = (struct keeper){ .pid = fork(),
				   .channel = channel[0],
				   .tracer = tracer[0],
				   .control = control[0],
				   .answers = answers[1] };
	if (keeper->pid < 0) {
		keeper->pid = 0;
		return error_failure("cannot start a process: %m");
	}
	if (!keeper->pid) {
		channel_of_signals = -1;
		close(keeper->channel);
		close(keeper->tracer);
		keeper_hand_over(keeper);
		if (with_tracer)
			leave_tracer_behind(&watch, tracer[1]);
		keep(&watch, command, output);
		_exit(0);
	}
	memory_hook_add(&keeper->hook, end_keeper, keeper);
	close(tracer[1]);
	close(watch.channel);
	close(watch.control);
	close(watch.answers);
	TEMP_FAILURE_RETRY(recv(keeper->channel, &word, sizeof(word), 0));
	if (word < 0)
		return error_failure("cannot run %s: %s", command ? *command : "the recording",
				     strerror(-word));
	keeper->command = word;
	return NULL;
}

void keeper_ask_for_records(const struct keeper *keeper)
{
	send_order(keeper->channel, ORDER_FLUSH);
}

void keeper_hand_over(struct keeper *keeper)
{
	close_indirect(&keeper->control);
	close_indirect(&keeper->answers);
	keeper->control = keeper->answers = -1;
}

bool keeper_finish(struct keeper *keeper, struct keeper_report *report)
{
	ssize_t size;

	send_order(keeper->channel, ORDER_PERF_ENDED);
	/* If the keeper left with orders unread, that error comes before its report. */
	do
		size = recv(keeper->channel, report, sizeof(*report), 0);
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	keeper_deinit(keeper);
	return size == sizeof(*report);
}

void keeper_deinit(struct keeper *keeper)
{
	if (!keeper->pid)
		return;
	memory_hook_drop(&keeper->hook);
	channel_of_signals = -1;
	keeper_hand_over(keeper);
	close(keeper->channel);
	close(keeper->tracer);
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
	keeper->pid = 0;
}

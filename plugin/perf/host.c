// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>

#include "host.h"
#include "perf_options.h"

static u64_vector inherited;

static void list_descriptors(u64_vector *list)
{
	DIR *files = memory_watch(opendir("/proc/self/fd"));

	for (struct dirent *entry; files && (entry = readdir(files));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != dirfd(files))
			vector_push(list, (u64)fd);
	}
	if (files)
		closedir(files);
}

/* perf loads us before it opens its input, so what is open now is not that. */
__attribute__((constructor)) static void note_inherited(void)
{
	perf_options_restart();
	list_descriptors(&inherited);
	vector_sort(&inherited, u64_order);
}

__attribute__((destructor)) static void forget_inherited(void)
{
	vector_deinit(&inherited);
}

static bool was_inherited(u64 fd)
{
	size_t at = vector_bisect(&inherited, known, *known < fd);

	return at < inherited.count && inherited.items[at] == fd;
}

static bool is_stream(int fd)
{
	return lseek(fd, 0, SEEK_CUR) < 0 && errno == ESPIPE && !isatty(fd);
}

/* Returns -1 for a stream. */
static int find_recording(void)
{
	u64_vector open_now __vector = {};
	bool streams = is_stream(STDIN_FILENO);

	list_descriptors(&open_now);
	vector_for_each(fd, &open_now) {
		if (was_inherited(*fd))
			continue;
		if (recording_at((int)*fd).form)
			return (int)*fd;
		streams |= is_stream((int)*fd);
	}
	if (recording_at(STDIN_FILENO).form && lseek(STDIN_FILENO, 0, SEEK_CUR) > 0)
		return STDIN_FILENO;
	if (!streams)
		message_warning(
			"cannot find the recording among perf's files, to check that it is whole; use perf profgen");
	return -1;
}

static bool names_file(const char *input, const struct stat *file)
{
	char *header __free = recording_header_path(input);
	struct stat status;

	return !stat(header, &status) && same_file(&status, file);
}

static struct error *search_for_recording(struct session *session)
{
	const char *input = session->options->input;
	int fd = find_recording();

	if (fd >= 0) {
		char link[32], name[PATH_MAX] = "";

		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

		struct error *err = session_set_file(
			session, fd,
			readlink(link, name, sizeof(name) - 1) > 0 ? name : "the recording");

		if (err)
			return err;
	}
	if (!input || (strcmp(input, "-") != 0 ? names_file(input, &session->file_status) :
						 fd <= STDIN_FILENO))
		return NULL;
	return error_usage(
		"perf has opened another recording than %s; give -i to perf script itself, before the plugin's options",
		input);
}

struct error *host_find_recording(struct session *session)
{
	const struct options *options = session->options;

	/* perf has read the stream's header by now, so that much is in the copy. */
	if (options->driver.stream_start) {
		session->recording = recording_open(options->driver.stream_start);
		return NULL;
	}
	if (!options->driver.file)
		return search_for_recording(session);

	char *header __free = recording_header_path(options->driver.file);
	int fd __close = open(header, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? error_failure("cannot read %s: %m", header) :
			session_set_file(session, fd, header);
}

static int (*exit_handler)(int perf_status, void *data);
static pid_t perf_thread;

static void run_exit_handler(int perf_status, void *data)
{
	/* A library may call exit() in one of our threads. */
	int status = gettid() == perf_thread ? exit_handler(perf_status, data) : 0;

	/* glibc goes on with the remaining handlers, such as the one that waits for the pager. */
	if (status)
		exit(status);
}

void host_at_exit(int (*handler)(int perf_status, void *data), void *data)
{
	exit_handler = handler;
	perf_thread = getpid();
	if (on_exit(run_exit_handler, data))
		memory_fail();
}

struct error *host_claim_standard_output(struct session *session)
{
	/* No flush: what perf has buffered so far, such as --header, goes to standard error too. */
	session->standard_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (session->standard_output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_failure("cannot use standard output: %m");
	return NULL;
}

/* Returns whether it was blocked before. */
static bool mask_interrupt(int how)
{
	sigset_t set, before;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	return !pthread_sigmask(how, &set, &before) && sigismember(&before, SIGINT) == 1;
}

void host_hold_interrupt(void)
{
	mask_interrupt(SIG_BLOCK);
}

bool host_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGINT) == 1;
}

void host_release_interrupt(void)
{
	/* Ignoring a signal discards it if it is pending. */
	signal(SIGINT, SIG_IGN);
	if (!mask_interrupt(SIG_UNBLOCK))
		message_warning(
			"this perf hides Ctrl-C from the plugin; if you pressed it, only a part of the recording was read");
	signal(SIGINT, SIG_DFL);
}

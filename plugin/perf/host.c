// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include <profgen/host.h>
#include <profgen/path.h>
#include <profgen/recording.h>
#include <profgen/shortage.h>

/* perf opens its input after all that it inherited, but may be reading standard input. */
static int find_recording(char *name, size_t size)
{
	DIR *files = shortage_watch(opendir("/proc/self/fd"));
	int found = -1;

	for (struct dirent *entry; files && (entry = readdir(files));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] == '.' || fd < found || !recording_has_magic(fd))
			continue;

		ssize_t length = readlinkat(dirfd(files), entry->d_name, name, size - 1);

		name[max(length, 0)] = '\0';
		found = fd;
	}
	if (files)
		closedir(files);
	return found;
}

/* A recording made with --threads is a folder with the header in a file called "data". */
static bool names_file(const char *input, const struct stat *file)
{
	char *header __free = path_format("%s/data", input);
	struct stat status;

	return ((header && !stat(header, &status)) || !stat(input, &status)) &&
	       same_file(&status, file);
}

struct error *host_find_recording(struct session *session)
{
	const struct options *options = session->options;
	char name[PATH_MAX];
	int fd = find_recording(name, sizeof(name));

	if (fd >= 0 && has_prefix(name, "/memfd:" STREAM_START_NAME)) {
		session->header_fd = fd;
		return NULL;
	}

	struct error *err = fd < 0 ? NULL : session_set_file(session, fd, name);

	if (err || options->driven || !options->input)
		return err;
	if (strcmp(options->input, "-") != 0 ? names_file(options->input, &session->file_status) :
					       fd <= STDIN_FILENO)
		return NULL;
	return error_usage(
		"perf has opened another recording than %s; give -i to perf script itself, before the plugin's options",
		options->input);
}

struct error *host_claim_standard_output(struct session *session)
{
	/* No flush: what perf has buffered so far, such as --header, goes to standard error too. */
	session->standard_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (session->standard_output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_failure("cannot use standard output: %m");
	return NULL;
}

static void mask_interrupt(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	pthread_sigmask(how, &set, NULL);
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
	mask_interrupt(SIG_UNBLOCK);
	signal(SIGINT, SIG_DFL);
}

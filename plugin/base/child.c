// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <profgen/base/child.h>
#include <profgen/base/interrupt.h>
#include <profgen/base/path.h>

#define PIPE_SIZE (1 << 20)

struct error *child_find_beside_us(const char *name, char **path)
{
	char *self __free = memory_watch(realpath("/proc/self/exe", NULL));
	char *directory __free = self ? path_directory(self) : NULL;

	*path = directory ? path_format("%s/%s", directory, name) : NULL;
	if (!*path || access(*path, R_OK))
		return error_failure("cannot find %s: %m; build or install it again",
				     *path ?: name);
	return NULL;
}

void child_add_words(string_vector *arguments, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(arguments, words[i]);
}

/*
 * exec closes both ends of this pipe. When the first goes, the kernel signals the owner of the
 * second, and that signal arrives before the new program runs. Unlike ptrace, this is never
 * forbidden.
 */
static bool stop_after_exec(void)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	array_for_each(end, ends)
		if (fcntl(*end, F_SETOWN, getpid()) || fcntl(*end, F_SETSIG, SIGSTOP) ||
		    fcntl(*end, F_SETFL, O_ASYNC))
			return false;
	return true;
}

static void become(const struct child *child, char *const *arguments, int input, int output,
		   int log)
{
	/* Were we killed, perf would take the end of its input for the end of the recording. */
	prctl(PR_SET_PDEATHSIG, child->role == CHILD_HELD ? SIGKILL : SIGTERM);
	if (child->role == CHILD_APART)
		setsid();
	if (child->role == CHILD_HELD && !stop_after_exec())
		return;
	array_for_each(fd, child->inherited)
		if (*fd)
			fcntl(*fd, F_SETFD, 0);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	if ((input < 0 || dup2(input, STDIN_FILENO) >= 0) &&
	    (output < 0 || dup2(output, STDOUT_FILENO) >= 0) &&
	    (log < 0 || dup2(log, STDERR_FILENO) >= 0))
		execvp(arguments[0], arguments);
}

int child_start(struct child *child, char *const *arguments, int input, int output, int log)
{
	int report[2], failure = 0;

	if (pipe2(report, O_CLOEXEC))
		return errno;
	child->pid = fork();
	if (!child->pid) {
		become(child, arguments, input, output, log);
		failure = errno;
		_exit(write(report[1], &failure, sizeof(failure)) > 0 ? STATUS_FAILURE :
									STATUS_USAGE);
	}
	if (child->pid < 0)
		failure = errno;
	close(report[1]);
	if (TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof(failure))) > 0)
		child_wait(child);
	else if (!failure && child->role == CHILD_HELD)
		TEMP_FAILURE_RETRY(
			waitid(P_PID, child->pid, &(siginfo_t){}, WSTOPPED | WEXITED | WNOWAIT));
	close(report[0]);
	return failure;
}

bool child_capture(char *const *arguments, struct buffer *output)
{
	struct child child = {};
	char block[16 << 10];
	int ends[2], status;

	if (pipe2(ends, O_CLOEXEC))
		return false;

	int from __close = ends[0];
	int failure = child_start(&child, arguments, -1, ends[1], -1);

	close(ends[1]);
	for (ssize_t size;
	     !failure && (size = TEMP_FAILURE_RETRY(read(from, block, sizeof(block)))) > 0;)
		buffer_add(output, block, size);
	/* Not child_wait(), which would take a Ctrl-C that the writer of the outputs must see. */
	return !failure && TEMP_FAILURE_RETRY(waitpid(child.pid, &status, 0)) == child.pid &&
	       !status;
}

struct error *child_make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		return error_failure("cannot make a pipe: %m");
	fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	return NULL;
}

struct child_log child_read_log(int fd)
{
	struct child_log log = {};
	ssize_t length = pread(fd, log.text, sizeof(log.text) - 1, 0);

	while (length > 0 && log.text[length - 1] == '\n')
		log.text[--length] = '\0';
	return log;
}

static void child_signal(struct child *child, int number)
{
	/* To the reader of a stream, a first SIGINT only says that the stream will end. */
	kill(child->pid, child->role == CHILD_APART ? SIGTERM : number);
	child->signalled = true;
}

int child_wait(struct child *child)
{
	int status = 0;

	do {
		int number = interrupt_take();

		if (number)
			child_signal(child, number);
	} while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR);
	return status;
}

void child_kill(struct child *child)
{
	kill(child->pid, SIGKILL);
	child_wait(child);
}

static void kill_owner(void *child)
{
	child_kill(child);
}

void child_add_hook(struct child *child, struct memory_hook *hook)
{
	memory_hook_add(hook, kill_owner, child);
}

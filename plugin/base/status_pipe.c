// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/base/status_pipe.h>

struct error *status_pipe_init(struct status_pipe *status_pipe)
{
	if (pipe2(status_pipe->ends, O_NONBLOCK))
		return error_failure("cannot make a pipe: %m");
	status_pipe->address = path_of_descriptor(status_pipe->ends[1]);
	if (status_pipe->address)
		return NULL;
	close(status_pipe->ends[0]);
	close(status_pipe->ends[1]);
	return error_failure("cannot read /proc/self: %m; mount /proc");
}

void status_pipe_deinit(struct status_pipe *status_pipe)
{
	if (!status_pipe->address)
		return;
	close(status_pipe->ends[0]);
	close(status_pipe->ends[1]);
	free(status_pipe->address);
}

int status_pipe_read(const struct status_pipe *status_pipe)
{
	int last = STATUS_PIPE_NONE;

	for (u8 word; read(status_pipe->ends[0], &word, 1) == 1;)
		last = word;
	return last;
}

struct error *status_pipe_open(const char *address, int *fd)
{
	*fd = address ? open(address, O_WRONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (*fd >= 0 || !address)
		return NULL;

	/* A $PERF such as sudo closes our descriptors; one that hides our /proc may keep them. */
	int inherited = (int)strtol(path_name(address), NULL, 10);
	struct stat status;

	if (fstat(inherited, &status) || !S_ISFIFO(status.st_mode) ||
	    (fcntl(inherited, F_GETFL) & O_ACCMODE) != O_WRONLY)
		return error_failure(
			"the plugin cannot reach perf profgen through %s; let $PERF name perf itself",
			address);
	*fd = inherited;
	return NULL;
}

void status_pipe_write(int fd, u8 word)
{
	if (fd >= 0 && write(fd, &word, 1) != 1)
		message_warning("the plugin cannot report to perf profgen: %m");
}

// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <profgen/base/child.h>
#include <profgen/base/pager.h>
#include <profgen/base/path.h>

const char *pager_command(void)
{
	static const char *command;

	return command = command ?: getenv("PERF_PAGER") ?: getenv("PAGER") ?: "less";
}

static bool is_long(const struct buffer *text, int terminal)
{
	struct winsize size = {};
	size_t lines = 0;

	ioctl(terminal, TIOCGWINSZ, &size);
	vector_for_each(byte, &text->bytes)
		if (*byte == '\n' && ++lines == size.ws_row)
			return true;
	return false;
}

static struct error *write_to(int fd, const struct buffer *text)
{
	struct buffer out __buffer = { .has_sink = true, .sink = fd };

	buffer_append(&out, text);
	return buffer_finish(&out);
}

/*
 * False if it failed without reading. The pager reads a file and not a pipe, so that the reader may
 * leave it at any point.
 */
static bool run_pager(const char *command, const struct buffer *text, int terminal)
{
	char *script __free = path_format("export LESS=\"${LESS-FRSX}\"; %s", command);
	int file __close = memfd_create("text", MFD_CLOEXEC);
	struct error *err = write_to(file, text);
	struct child pager = {};
	int status = 0;

	error_destroy(err);
	if (err || lseek(file, 0, SEEK_SET) ||
	    child_start(&pager, (char *const[]){ "/bin/sh", "-c", script, NULL }, file, terminal,
			-1))
		return false;
	/* A Ctrl-C is for the pager. */
	TEMP_FAILURE_RETRY(waitpid(pager.pid, &status, 0));
	return !status || lseek(file, 0, SEEK_CUR);
}

struct error *pager_show(const char *command, const struct buffer *text, int terminal)
{
	if (*command && is_long(text, terminal) && run_pager(command, text, terminal))
		return NULL;
	return write_to(terminal, text);
}

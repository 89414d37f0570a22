// SPDX-License-Identifier: GPL-2.0-only
/*
 * A library to preload, which kills the process at step number $FATAL_STEP of changing files. A
 * step is a write to a regular file, of which half is done; a sync; a linking; or a renaming.
 * With $NO_TMPFILE set, it also stands in for a file system that lacks O_TMPFILE.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_fatal_step(void)
{
	static long steps;

	return ++steps == strtol(getenv("FATAL_STEP") ?: "0", NULL, 10);
}

static void step(void)
{
	if (is_fatal_step())
		raise(SIGKILL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
ssize_t write(int fd, const void *bytes, size_t size)
{
	struct stat status;

	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && is_fatal_step()) {
		syscall(SYS_write, fd, bytes, size / 2);
		raise(SIGKILL);
	}
	return syscall(SYS_write, fd, bytes, size);
}

int fsync(int fd)
{
	step();
	return (int)syscall(SYS_fsync, fd);
}

int open64(const char *path, int flags, ...)
{
	bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
	va_list rest;

	if (nameless && getenv("NO_TMPFILE")) {
		errno = EOPNOTSUPP;
		return -1;
	}
	va_start(rest, flags);
	mode_t mode = nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
	step();
	return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned int flags)
{
	step();
	return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

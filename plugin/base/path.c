// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#include <profgen/base/path.h>

char *path_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *path = memory_vasprintf(format, arguments);
	va_end(arguments);
	return path;
}

char *path_directory(const char *path)
{
	const char *slash = strrchr(path, '/');

	return path_format("%.*s", slash && slash != path ? (int)(slash - path) : 1,
			   slash ? path : ".");
}

char *path_of_descriptor(int fd)
{
	/* Not getpid(), as /proc may be that of another namespace. */
	char process[32] = "";

	if (readlink("/proc/self", process, sizeof(process) - 1) < 0)
		return NULL;
	return path_format("/proc/%s/fd/%d", process, fd);
}

int path_open_input(const char *path)
{
	return strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				   fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

int path_stat_input(const char *path, struct stat *status)
{
	return strcmp(path, "-") ? stat(path, status) : fstat(STDIN_FILENO, status);
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

char *path_resolved(const char *path)
{
	char *real __free = memory_watch(realpath(path, NULL));
	struct stat before, after;

	if (real && !stat(path, &before) && !stat(real, &after) && same_file(&before, &after))
		return take(real);
	return memory_strdup(path);
}

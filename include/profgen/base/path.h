/* SPDX-License-Identifier: GPL-2.0-only */
/* File names and descriptors. A returned `char *` is the caller's. */
#ifndef PROFGEN_PATH_H
#define PROFGEN_PATH_H

#include <sys/stat.h>
#include <unistd.h>

#include <profgen/base/memory.h>

__returns_nonnull __printf(1, 2) char *path_format(const char *format, ...);
__returns_nonnull char *path_directory(const char *path);

/* Without symbolic links, unless that names another file, as it does under /proc/PID/root. */
__returns_nonnull char *path_resolved(const char *path);

/* A path by which other processes too can open our @fd. NULL where /proc is not mounted. */
char *path_of_descriptor(int fd);

/* As open() for reading and as stat(), but "-" is standard input. */
int path_open_input(const char *path);
int path_stat_input(const char *path, struct stat *status);

/* The part after the last slash, within @path. */
const char *path_name(const char *path);

bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);

/* That of the mark which some editors put before UTF-8 text, or 0. */
static inline size_t byte_order_mark_length(const char *text)
{
	return has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
}

static inline bool time_is_after(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static inline bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline void close_indirect(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define __close __cleanup(close_indirect)

#endif

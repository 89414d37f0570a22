/* SPDX-License-Identifier: GPL-2.0-only */
/* The contents of a file, in memory. */
#ifndef PROFGEN_FILE_CONTENTS_H
#define PROFGEN_FILE_CONTENTS_H

#include <profgen/base/buffer.h>
#include <profgen/base/cursor.h>

/* Adds the bytes of @path, or for "-" of standard input. More than @limit are an error. */
__must_check struct error *file_contents_read(const char *path, u64 limit, struct buffer *out);

typedef struct error *start_check(const char *path, struct cursor start);

/* The same, but the start of a long file must first pass @check, which may be NULL. */
__must_check struct error *file_contents_read_checked(const char *path, u64 limit,
						      start_check *check, struct buffer *out);

struct file_start {
	char text[4096];
};

/* For the short files of /proc and /sys. Returns the text, or "" on failure, and allocates nothing.
 */
const char *file_start_read(const char *path, struct file_start *file);

#endif

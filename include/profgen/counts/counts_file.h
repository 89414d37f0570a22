/* SPDX-License-Identifier: GPL-2.0-only */
/* A counts file: a header, and the tables of counts_tables.h deflated. */
#ifndef PROFGEN_COUNTS_FILE_H
#define PROFGEN_COUNTS_FILE_H

#include <profgen/base/buffer.h>
#include <profgen/counts/counts.h>

/*
 * Reads a file into @counts, which is fresh from counts_init(). All that later stages trust is
 * checked. The error does not name the file.
 */
__must_check struct error *counts_file_read(int fd, struct counts *counts);

/* Whether @path is a regular file that starts as one. */
bool counts_file_is_at(const char *path);

/* @counts is sorted, and has no selection or depth. */
void counts_file_write(const struct counts *counts, struct buffer *out);

#endif

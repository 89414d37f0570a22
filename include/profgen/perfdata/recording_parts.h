/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording made with --threads is a folder: the header is in "data", and the records of each
 * ring buffer in "data.N". perf reads whichever parts it finds, and misses none.
 */
#ifndef PROFGEN_RECORDING_PARTS_H
#define PROFGEN_RECORDING_PARTS_H

#include <profgen/base/error.h>

/* Fails if @fd, open on the file @path, is the header of a folder that lacks a part. */
__must_check struct error *recording_check_parts(int fd, const char *path);

#endif

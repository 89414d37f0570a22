/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording made with --threads is a folder: the header is in "data", and the records of each
 * ring buffer in "data.N". perf reads whichever parts it finds, and misses none.
 */
#ifndef PROFGEN_RECORDING_PARTS_H
#define PROFGEN_RECORDING_PARTS_H

#include <profgen/perfdata/loss_tally.h>
#include <profgen/perfdata/recording.h>

/* Fails if @recording, opened from the file @path, is the header of a folder that lacks a part. */
__must_check struct error *recording_check_parts(const struct recording *recording,
						 const char *path);

/* Reads all the records of the recording, in the file @path and in any parts, for its losses. */
struct losses recording_read_losses(const struct recording *recording, const char *path);

#endif

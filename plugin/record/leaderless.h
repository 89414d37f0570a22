/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The mappings that perf misses when it attaches. It reads those of a process's first thread, and
 * there are none once that thread has called pthread_exit().
 */
#ifndef PROFGEN_LEADERLESS_H
#define PROFGEN_LEADERLESS_H

#include <profgen/base/buffer.h>
#include <profgen/options/options.h>

/* Adds a PERF_RECORD_MMAP2 for each. @sample_type is that of the recording's first event. */
void leaderless_add_mappings(const struct record_settings *settings, u64 sample_type,
			     struct buffer *records);

#endif

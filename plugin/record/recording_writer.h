/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Saves the stream of `perf record` as an ordinary perf.data. A stream has its events and features
 * among its records. A file lists them in sections, so that a reader can seek, and can tell when
 * the file was cut.
 */
#ifndef PROFGEN_RECORDING_WRITER_H
#define PROFGEN_RECORDING_WRITER_H

#include <profgen/base/buffer.h>
#include <profgen/perfdata/perf_record.h>

#define FEATURE_COUNT 256

/* Starts zeroed but for `out`, whose sink is a new file. Failures are left in that buffer. */
struct recording_writer {
	struct buffer *out;
	struct buffer events; /* their records */
	size_t last_event;    /* where that one starts */
	struct buffer features[FEATURE_COUNT];
	u64 present[FEATURE_COUNT / 64];
	u64_vector traces; /* the offset and size of each RECORD_AUXTRACE */
};

void recording_writer_add(struct recording_writer *writer, const struct perf_event_header *record);
void recording_writer_name_last_event(struct recording_writer *writer, const char *name);
void recording_writer_finish(struct recording_writer *writer);
void recording_writer_deinit(struct recording_writer *writer);

#endif

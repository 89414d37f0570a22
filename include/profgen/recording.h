/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What we read of perf.data ourselves. perf decodes the samples, but takes a file or stream that
 * was cut short for a whole one, or crashes on it.
 */
#ifndef PROFGEN_RECORDING_H
#define PROFGEN_RECORDING_H

#include <profgen/error.h>

/* Whether the file open as @fd starts as a recording does. */
bool recording_has_magic(int fd);

/* Fails if the recording in the regular file @fd, called @name, is not all there. */
__must_check struct error *recording_check(int fd, const char *name);

enum recording_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24
};

/* Whether the file's header lists this feature. A stream's lists none. */
bool recording_has_feature(int fd, enum recording_feature feature);

/* Follows the record boundaries of a pipe-format stream. Starts zeroed. */
struct stream_framing {
	u64 skip;    /* bytes left in the current record and its payload */
	u8 head[16]; /* the start of the next one, so far */
	size_t have;
	bool started; /* the stream's own header has passed */
	bool foreign; /* not a stream that we can follow; perf will judge it */
};

void stream_framing_feed(struct stream_framing *framing, const void *bytes, size_t size);

/* Fails if the stream ended inside a record. */
__must_check struct error *stream_framing_check(const struct stream_framing *framing,
						const char *name);

#endif

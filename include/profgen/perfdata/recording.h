/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An opened perf.data, or a saved stream, or the start of one. perf decodes the samples, but takes
 * a recording that was cut short for a whole one, and tells a plugin nothing of its header.
 */
#ifndef PROFGEN_RECORDING_H
#define PROFGEN_RECORDING_H

#include <profgen/base/buffer.h>
#include <profgen/perfdata/perf_record.h>

enum recording_form {
	FORM_NONE,
	FORM_FILE, /* perf must be able to seek in it */
	FORM_STREAM,
};

/* Judged by the first STREAM_HEADER_SIZE bytes, in either byte order. */
enum recording_form recording_form_of(const void *start);

/* Anything that is not a recording in our byte order has no features and no records. */
struct recording {
	int fd;	     /* or -1 */
	int failure; /* errno, if the header could not be read */
	enum recording_form form;
	struct file_header header; /* of a stream, only `magic`, `size` and `data` are set */
};

/* The file with the header of the recording @input, which may be a folder. */
char *recording_header_path(const char *input);

/* Never waits. If @path is NULL or cannot be opened, `fd` is -1; errno then tells why. */
struct recording recording_open(const char *path);
void recording_close(struct recording *recording);

#define __recording __cleanup(recording_close)

/* The same for a descriptor. Close the result only if it is to own @fd. */
struct recording recording_at(int fd);

/* Fails if the recording, a regular file called @name, is not all there. */
__must_check struct error *recording_check(const struct recording *recording, const char *name);

enum recording_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_CMDLINE = 11,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24
};

/* Whether the file's header lists this feature. A stream's lists none. */
bool recording_has_feature(const struct recording *recording, enum recording_feature feature);

/* Each adds bytes to @out, and returns a cursor over all that @out holds. */
struct cursor recording_read_section(const struct recording *recording, struct file_section section,
				     struct buffer *out);
struct cursor recording_read_feature(const struct recording *recording,
				     enum recording_feature feature, struct buffer *out);

/* A walk through the records that come before any sample. */
struct record_walk {
	const struct recording *recording;
	u64 at, next; /* the offsets of this record and of the next */
	struct record_head head;
	u8 body[UINT16_MAX];
};

#define recording_for_each_early_record(walk, opened)                                    \
	for (struct record_walk walk = { opened, .next = (opened)->header.data.offset }; \
	     record_walk_next(&(walk));)

bool record_walk_next(struct record_walk *walk);

/* Reads what follows the header of this record. It lasts until the next call. */
struct cursor record_walk_body(struct record_walk *walk);

#endif

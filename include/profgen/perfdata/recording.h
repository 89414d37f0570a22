/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What we read of perf.data ourselves. perf decodes the samples, but takes a file or stream that
 * was cut short for a whole one, or crashes on it.
 */
#ifndef PROFGEN_RECORDING_H
#define PROFGEN_RECORDING_H

#include <linux/perf_event.h>

#include <profgen/base/buffer.h>
#include <profgen/base/build_id.h>
#include <profgen/base/cursor.h>
#include <profgen/perfdata/loss_tally.h>

/* The file with the header of the recording @input, which may be a folder. */
char *recording_header_path(const char *input);

/* Opens what may be a recording, and never waits. -1 on failure, or for NULL. */
int recording_open(const char *path);

enum recording_form {
	FORM_NONE,
	FORM_FILE, /* perf must be able to seek in it */
	FORM_STREAM,
};

#define RECORDING_FORM_SIZE 16

/* Judged by the first RECORDING_FORM_SIZE bytes. */
enum recording_form recording_form_of(const void *start);

/* Whether the file open as @fd starts as a recording does. */
bool recording_has_magic(int fd);

/* Fails if the recording in the regular file @fd, called @name, is not all there. */
__must_check struct error *recording_check(int fd, const char *name);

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
bool recording_has_feature(int fd, enum recording_feature feature);

/* Adds the formats of its tracepoints, if it has any. @fd may hold a stream, or the start of one.
 */
void recording_read_tracing_data(int fd, struct buffer *out);

/* Adds the text of a @feature such as FEATURE_OS_RELEASE, if it has that. @fd is as above. */
void recording_read_text(int fd, unsigned int feature, struct buffer *out);

/* Whether its header shows that no sample is in the kernel or the vdso. */
bool recording_is_all_in_files(int fd);

/* Whether perf's own options, in the header, have --switch-output. */
bool recording_is_one_of_several(int fd);

typedef bool record_test(const struct perf_event_header *header);

typedef void record_visitor(void *owner, const struct perf_event_header *header,
			    struct cursor body);

/* Visits the @wanted records among those that come before any sample. */
void recording_for_each_early_record(int fd, record_test *wanted, record_visitor *visit,
				     void *owner);

/* From perf's util/auxtrace.h. */
enum trace_kind {
	TRACE_INTEL_PT = 1,
	TRACE_CS_ETM = 3,
	TRACE_ARM_SPE = 4,
};

/* Whether it holds a hardware trace of this kind. @fd is as above. */
bool recording_has_trace(int fd, enum trace_kind kind);

/* The operations from one sample of Arm's SPE to the next; 0 if it has no such trace. */
u64 recording_spe_interval(int fd);

/* One descriptor that the recorder opened for an event. */
struct recorded_id {
	u64 id, ring_buffer, cpu, thread;
};

typedef void id_visitor(void *owner, const struct recorded_id *id);

/* An older perf may list none. */
void recording_for_each_id(int fd, id_visitor *visit, void *owner);

/* A mapping record, or without the numbers an entry in the list of build IDs. */
struct recorded_mapping {
	const char *path;
	u64 start, size, offset;
	struct build_id build_id;
};

typedef void mapping_visitor(void *owner, const struct recorded_mapping *mapping);

/* Visits the host kernel's and its modules' mappings, which perf writes before any sample. */
void recording_for_each_kernel_mapping(int fd, mapping_visitor *visit, void *owner);
void recording_for_each_kernel_build_id(int fd, mapping_visitor *visit, void *owner);

/* Follows the record boundaries of a pipe-format stream, and tallies its losses. Starts zeroed. */
struct stream_framing {
	u64 skip;		 /* bytes left in the current record and its payload */
	struct record_head head; /* the start of the next one, so far */
	size_t have;
	bool started;	 /* the stream's own header has passed */
	bool sampled;	 /* a sample has come: plain, compressed or in a trace */
	bool compressed; /* some records were, so the tally lacks them */
	bool foreign;	 /* not a stream that we can follow; perf will judge it */
	struct loss_tally tally;
};

void stream_framing_feed(struct stream_framing *framing, const void *bytes, size_t size);

/* Feeds up to @size bytes of a file, from @at on. False, with errno, if it cannot be read. */
bool stream_framing_feed_file(struct stream_framing *framing, int fd, u64 at, u64 size);

/* Feeds the records of the recording @fd, whatever its form. It allocates nothing. */
void recording_feed(int fd, struct stream_framing *framing);

struct losses stream_framing_losses(const struct stream_framing *framing);

/* The driver hands these to the plugin at the end of @fd, its copy of the stream's start. */
__must_check bool stream_framing_store_losses(const struct stream_framing *framing, int fd);
struct losses recording_stored_losses(int fd);

/* Fails if the stream ended inside a record. */
__must_check struct error *stream_framing_check(const struct stream_framing *framing,
						const char *name);

#endif

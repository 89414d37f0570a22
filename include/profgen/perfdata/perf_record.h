/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of a recording, after perf's Documentation/perf.data-file-format.txt. We read only
 * those in this machine's byte order.
 */
#ifndef PROFGEN_PERF_RECORD_H
#define PROFGEN_PERF_RECORD_H

#include <linux/perf_event.h>
#include <string.h>

#include <profgen/base/build_id.h>
#include <profgen/base/cursor.h>

#define RECORDING_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
/* A stream's header is the first two words of a file's. */
#define STREAM_HEADER_SIZE 16

struct file_section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct file_section attrs, data, event_types;
	u64 features[4];
};

#define RECORD_ATTR 64
#define RECORD_TRACING_DATA 66
#define RECORD_FINISHED_ROUND 68
#define RECORD_ID_INDEX 69
#define RECORD_AUXTRACE_INFO 70
#define RECORD_AUXTRACE 71
#define RECORD_EVENT_UPDATE 78
#define RECORD_FEATURE 80
#define RECORD_COMPRESSED 81
#define RECORD_COMPRESSED2 83
#define UPDATE_NAME 2

/* The fields of a sample that end each of the kernel's other records too. */
#define SAMPLE_ID_FIELDS                                                               \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* A PERF_RECORD_MMAP2, up to its path. */
struct mapping_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	union {
		struct {
			u32 major, minor;
			u64 inode, generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			u8 build_id_size, reserved[3], build_id[BUILD_ID_MAX];
		};
	};
	u32 protection, flags;
} __attribute__((packed));

/* The start of a record: enough for its size, and for the tally of losses. */
struct record_head {
	struct perf_event_header header;
	u64 words[3];
};

static inline bool perf_record_is_compressed(const struct perf_event_header *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

static inline bool perf_record_may_hold_samples(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE || record->type == RECORD_AUXTRACE ||
	       perf_record_is_compressed(record);
}

static inline struct cursor perf_record_body(const struct perf_event_header *record)
{
	return cursor_over(record + 1, record->size - sizeof(*record));
}

/* The 64-bit word at @index after the header, or 0. */
static inline u64 perf_record_word(const struct perf_event_header *record, size_t index)
{
	u64 word = 0;

	if ((index + 2) * sizeof(word) <= record->size)
		memcpy(&word, record + 1 + index, sizeof(word));
	return word;
}

/* The distance to the next record. Two types are followed by data that `size` leaves out. */
static inline u64 perf_record_size(const struct perf_event_header *record)
{
	u32 tracing_size = 0;

	if (record->type == RECORD_AUXTRACE)
		return saturating_add(record->size, perf_record_word(record, 0));
	if (record->type == RECORD_TRACING_DATA && record->size >= sizeof(*record) + sizeof(u32))
		memcpy(&tracing_size, record + 1, sizeof(u32));
	return (u64)record->size + tracing_size;
}

/* Takes the attributes from the body of a RECORD_ATTR, and leaves the event's IDs. */
static inline struct cursor perf_record_take_attr(struct cursor *body)
{
	struct cursor size = *body;

	cursor_bytes(&size, offsetof(struct perf_event_attr, size));
	return cursor_slice(body, cursor_integer(&size, sizeof(u32)));
}

/* Which word of a sample holds @field, one of the PERF_SAMPLE_ bits up to PERF_SAMPLE_ID. */
static inline size_t sample_field_index(u64 sample_type, u64 field)
{
	const u64 leading = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	if (field == PERF_SAMPLE_IDENTIFIER)
		return 0;
	return __builtin_popcountll(sample_type &
				    (PERF_SAMPLE_IDENTIFIER | (leading & (field - 1))));
}

/* 0 for the records that perf itself adds. */
static inline u64 perf_record_time(const struct perf_event_header *record, u64 sample_type)
{
	size_t words = record->size / sizeof(u64) - 1;
	size_t from_end = __builtin_popcountll(sample_type & SAMPLE_ID_FIELDS & ~PERF_SAMPLE_TID);

	if (record->type >= RECORD_ATTR || words < from_end)
		return 0;
	return perf_record_word(record, record->type == PERF_RECORD_SAMPLE ?
						sample_field_index(sample_type, PERF_SAMPLE_TIME) :
						words - from_end);
}

#endif

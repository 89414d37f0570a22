/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records in the stream of `perf record`, after perf's Documentation/perf.data-file-format.txt.
 * They come from this machine, so they have its byte order.
 */
#ifndef PROFGEN_PERF_RECORD_H
#define PROFGEN_PERF_RECORD_H

#include <linux/perf_event.h>
#include <string.h>

#include <profgen/base/build_id.h>
#include <profgen/base/cursor.h>

#define RECORD_ATTR 64
#define RECORD_FINISHED_ROUND 68
#define RECORD_AUXTRACE 71
#define RECORD_EVENT_UPDATE 78
#define RECORD_FEATURE 80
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

/* With the hardware trace that follows a RECORD_AUXTRACE. */
static inline u64 perf_record_size(const struct perf_event_header *record)
{
	return record->size + (record->type == RECORD_AUXTRACE ? perf_record_word(record, 0) : 0);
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

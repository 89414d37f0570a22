// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include <profgen/base/cursor.h>

#include "user_state.h"

#define MAX_RECORD_WORDS (UINT16_MAX / sizeof(u64))

/* Bits of Linux 6.0, 6.8 and 7.3. */
#define FORMAT_LOST (1 << 4)
#define BRANCH_COUNTERS (1 << 19)
#define REGS_ABI_SIMD (1 << 2)

#define KNOWN_READ_FORMAT (FORMAT_LOST | (FORMAT_LOST - 1))

#define WORDS_BEFORE_READ                                                               \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD)

static size_t bits_in(u64 mask)
{
	return __builtin_popcountll(mask);
}

/*
 * Whether the chain can lie in a record whose layout we know. This reads nothing around the chain,
 * where memory need not be mapped if perf built the chain itself.
 */
static bool may_walk_back(const struct sample *sample, const struct perf_event_attr *attr, u16 misc)
{
	const u64 needed = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;

	/*
	 * perf builds a chain from a hardware trace for an event that recorded none, and for a
	 * sample that it made itself, which has no `misc`.
	 */
	if ((attr->sample_type & needed) != needed || !misc || !sample->chain ||
	    (uintptr_t)sample->chain % sizeof(u64) || sample->chain_length >= MAX_RECORD_WORDS)
		return false;
	if (attr->sample_type & PERF_SAMPLE_READ && attr->read_format & ~(u64)KNOWN_READ_FORMAT)
		return false;
	/* In a record, the chain is followed by the payload's size and then by the payload. */
	return !(attr->sample_type & PERF_SAMPLE_RAW) ||
	       (uintptr_t)sample->payload ==
		       (uintptr_t)(sample->chain + sample->chain_length) + sizeof(u32);
}

/* The start of the record, if the counter values start at @values. */
static const u64 *record_before(const u64 *values, const struct sample *sample,
				const struct perf_event_attr *attr, u16 misc)
{
	const u64 *record = values - bits_in(attr->sample_type & WORDS_BEFORE_READ) - 1;
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	if (header.type != PERF_RECORD_SAMPLE || header.misc != misc ||
	    record[1 + bits_in(attr->sample_type & PERF_SAMPLE_IDENTIFIER)] != sample->ip)
		return NULL;
	return record;
}

static const u64 *find_record(const struct sample *sample, const struct perf_event_attr *attr,
			      u16 misc)
{
	const u64 *end = sample->chain - 1, *record = NULL;
	size_t times = bits_in(attr->read_format &
			       (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t value = 1 + bits_in(attr->read_format & (PERF_FORMAT_ID | FORMAT_LOST));

	if (*end != sample->chain_length)
		return NULL;
	if (!(attr->sample_type & PERF_SAMPLE_READ))
		return record_before(end, sample, attr, misc);
	if (!(attr->read_format & PERF_FORMAT_GROUP))
		return record_before(end - times - value, sample, attr, misc);
	/*
	 * A group's size comes before its values, so it must be guessed. The guesses rise from 1,
	 * and none up to the true size leads out of the record.
	 */
	for (size_t members = 1;
	     !record && members * value < MAX_RECORD_WORDS - sample->chain_length; members++) {
		const u64 *values = end - members * value - times - 1;

		if (*values == members)
			record = record_before(values, sample, attr, misc);
	}
	return record;
}

static u64 next_word(struct cursor *record)
{
	const u8 *bytes = cursor_bytes(record, sizeof(u64));
	u64 word = 0;

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

static void skip_branches(struct cursor *record, const struct perf_event_attr *attr)
{
	size_t entry = sizeof(struct perf_branch_entry) +
		       (attr->branch_sample_type & BRANCH_COUNTERS ? sizeof(u64) : 0);
	u64 count = next_word(record);

	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		next_word(record);
	cursor_bytes(record, saturating_multiply(count, entry));
}

/* The vector registers, and then the predicate registers, each have a number and a size. */
static void skip_simd_registers(struct cursor *record)
{
	u64 words = 0;

	for (int class = 0; class < 2; class ++) {
		u64 count = next_word(record);

		accumulate(&words, saturating_multiply(count, next_word(record)));
	}
	cursor_bytes(record, saturating_multiply(words, sizeof(u64)));
}

static enum user_state_kind read_state(struct sample *sample, const struct perf_event_attr *attr,
				       struct cursor record)
{
	struct user_state *user = &sample->user;

	cursor_bytes(&record, (const u8 *)(sample->chain + sample->chain_length) - record.at);
	if (attr->sample_type & PERF_SAMPLE_RAW)
		cursor_bytes(&record, sizeof(u32) + sample->payload_size);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&record, attr);

	u64 flags = next_word(&record), abi = flags & ~(u64)REGS_ABI_SIMD;

	if (record.failed || (uintptr_t)record.at % sizeof(u64))
		return USER_STATE_UNREADABLE;
	/* A kernel thread has no user side. */
	if (abi == PERF_SAMPLE_REGS_ABI_NONE && sample->in_kernel)
		return USER_STATE_NONE;
	if (abi != PERF_SAMPLE_REGS_ABI_64)
		return abi == PERF_SAMPLE_REGS_ABI_32 ? USER_STATE_32_BIT : USER_STATE_UNREADABLE;
	user->register_mask = attr->sample_regs_user;
	user->registers =
		(const u64 *)cursor_bytes(&record, bits_in(user->register_mask) * sizeof(u64));
	if (flags & REGS_ABI_SIMD)
		skip_simd_registers(&record);
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return record.failed ? USER_STATE_UNREADABLE : USER_STATE_LINK_REGISTER;

	u64 room = next_word(&record);

	user->stack = cursor_bytes(&record, room);
	user->stack_size = room ? next_word(&record) : 0;
	return record.failed || user->stack_size > room ? USER_STATE_UNREADABLE : USER_STATE_64_BIT;
}

/* The marker before the user part of the chain, or 0. */
static u64 user_marker(const struct sample *sample)
{
	for (size_t i = 0; i < sample->chain_length; i++)
		if (context_is_user(sample->chain[i]))
			return sample->chain[i];
	return 0;
}

static enum user_state_kind find_state(struct sample *sample, const struct perf_event_attr *attr,
				       u16 misc)
{
	struct perf_event_header header;
	const u64 *record;

	if (!may_walk_back(sample, attr, misc) || !(record = find_record(sample, attr, misc)))
		return USER_STATE_UNREADABLE;
	memcpy(&header, record, sizeof(header));
	return read_state(sample, attr, cursor_over(record, header.size));
}

/* perf merges a deferred chain outside any record. Its marker shows that, so it is never walked. */
void user_state_find(struct sample *sample, const struct perf_event_attr *attr, u16 misc)
{
	if (!attr)
		return;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		if (!user_marker(sample))
			sample->user.kind = find_state(sample, attr, misc);
	} else if (attr->sample_regs_user & LINK_REGISTER_BIT &&
		   user_marker(sample) == (u64)PERF_CONTEXT_USER &&
		   find_state(sample, attr, misc) == USER_STATE_LINK_REGISTER) {
		sample->user.kind = USER_STATE_LINK_REGISTER;
	}
}

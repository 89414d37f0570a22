/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bounds-checked reading of binary input. A read past the end yields zero and sets `failed`, which
 * stays set, so a parser checks once for each record. The cursor does not own the bytes.
 */
#ifndef PROFGEN_CURSOR_H
#define PROFGEN_CURSOR_H

#include <profgen/base/compiler.h>

struct cursor {
	const u8 *at, *end;
	bool big_endian;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = bytes ? (const u8 *)bytes + size : NULL };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Steps over @size bytes and returns them, or NULL. */
static inline const u8 *cursor_bytes(struct cursor *cursor, u64 size)
{
	if (unlikely(size > cursor_left(cursor) || !cursor->at)) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

static inline u8 cursor_byte(struct cursor *cursor)
{
	const u8 *byte = cursor_bytes(cursor, 1);

	return byte ? *byte : 0;
}

/* Steps over @size bytes and returns a cursor for them alone. */
static inline struct cursor cursor_slice(struct cursor *cursor, u64 size)
{
	struct cursor slice = cursor_over(cursor_bytes(cursor, size), size);

	slice.big_endian = cursor->big_endian;
	slice.failed = cursor->failed;
	return slice;
}

/* An unsigned integer of @size bytes, at most 8. */
u64 cursor_integer(struct cursor *cursor, size_t size);

u64 cursor_leb(struct cursor *cursor, bool is_signed);

static inline u64 cursor_uleb(struct cursor *cursor)
{
	return cursor_left(cursor) && *cursor->at < 0x80 ? *cursor->at++ :
							   cursor_leb(cursor, false);
}

static inline s64 cursor_sleb(struct cursor *cursor)
{
	return (s64)cursor_leb(cursor, true);
}

/* A NUL-terminated string; "" on failure. */
const char *cursor_string(struct cursor *cursor);

#endif

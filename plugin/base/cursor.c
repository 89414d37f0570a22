// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include <profgen/base/cursor.h>

u64 cursor_integer(struct cursor *cursor, size_t size)
{
	const u8 *bytes = cursor_bytes(cursor, size <= sizeof(u64) ? size : UINT64_MAX);
	u64 value = 0;

	for (size_t i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[cursor->big_endian ? i : size - 1 - i];
	return value;
}

u64 cursor_leb(struct cursor *cursor, bool is_signed)
{
	u64 value = 0, shift = 0;
	u8 byte;

	do {
		byte = cursor_byte(cursor);
		if (shift < 64)
			value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && shift < 64 && byte & 0x40)
		value |= UINT64_MAX << shift;
	return value;
}

const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->at ? strnlen((const char *)cursor->at, cursor_left(cursor)) : 0;

	return (const char *)cursor_bytes(cursor, length + 1) ?: "";
}

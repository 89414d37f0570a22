// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <profgen/base/buffer.h>
#include <profgen/base/interrupt.h>

#define FLUSH_SIZE ((size_t)256 << 10)
#define USUAL_LINE 128

static void buffer_flush(struct buffer *buffer)
{
	for (size_t done = 0; done < buffer->bytes.count && !buffer->failure;) {
		ssize_t written = -1;

		errno = EINTR;
		if (!interrupt_seen())
			written = write(buffer->sink, buffer->bytes.items + done,
					buffer->bytes.count - done);
		if (written < 0)
			buffer->failure = errno;
		else
			done += written;
	}
	buffer->flushed += buffer->bytes.count;
	buffer->bytes.count = 0;
}

/* Where @size more bytes and a NUL can go. */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
	if (buffer->has_sink && buffer->bytes.count >= FLUSH_SIZE)
		buffer_flush(buffer);
	vector_reserve(&buffer->bytes, buffer->bytes.count + size + 1);
	return buffer->bytes.items + buffer->bytes.count;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!size)
		return;
	memcpy(buffer_room(buffer, size), bytes, size);
	buffer->bytes.count += size;
}

/* Several times as fast as printf, for the formats that are mostly numbers. */
void buffer_add_decimal(struct buffer *buffer, u64 value)
{
	char digits[20], *end = digits + sizeof(digits), *at = end;

	do
		*--at = (char)('0' + value % 10);
	while (value /= 10);
	buffer_add(buffer, at, end - at);
}

void buffer_add_repeated(struct buffer *buffer, char byte, size_t count)
{
	memset(buffer_room(buffer, count), byte, count);
	buffer->bytes.count += count;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	for (size_t size = USUAL_LINE;;) {
		va_list copy;

		va_copy(copy, arguments);

		int length = vsnprintf(buffer_room(buffer, size), size + 1, format, copy);

		va_end(copy);
		if (length < 0)
			memory_fail(); /* or the text passes 2 GiB */
		if ((size_t)length <= size) {
			buffer->bytes.count += length;
			return;
		}
		size = length;
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_add_integer(struct buffer *buffer, u64 value, size_t size)
{
	u8 bytes[sizeof(value)];

	for (size_t i = 0; i < sizeof(bytes); i++, value >>= 8)
		bytes[i] = value;
	buffer_add(buffer, bytes, size);
}

void buffer_add_uleb(struct buffer *buffer, u64 value)
{
	u8 bytes[10];
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = value | 0x80;
	bytes[size++] = value;
	buffer_add(buffer, bytes, size);
}

void buffer_append(struct buffer *buffer, const struct buffer *other)
{
	buffer_add(buffer, other->bytes.items, other->bytes.count);
}

/* The length of the character at @text if a terminal and XML both take it as text, else 0. */
static size_t printable_length(const u8 *text)
{
	static const u32 least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	if (text[0] < 0xc2 || text[0] > 0xf4)
		return 0;

	size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	u32 point = text[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text[i] & 0x3f);
	}

	bool surrogate = point >= 0xd800 && point <= 0xdfff;
	bool moves_text =
		(point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
	bool no_character = point == 0xfffe || point == 0xffff || point > 0x10ffff;

	return point < least[length] || surrogate || moves_text || no_character ? 0 : length;
}

void buffer_add_printable(struct buffer *buffer, const char *text)
{
	for (const u8 *at = (const u8 *)text; *at;) {
		const u8 *start = at;

		while (*at >= ' ' && *at < 0x7f)
			at++;
		for (size_t length; (length = printable_length(at));)
			at += length;
		buffer_add(buffer, start, at - start);
		if (*at)
			buffer_printf(buffer, "\\x%02x", *at++);
	}
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_room(buffer, 0) = '\0';
	return buffer->bytes.items;
}

struct error *buffer_finish(struct buffer *buffer)
{
	buffer_flush(buffer);
	switch (buffer->failure) {
	case 0:
		return NULL;
	case EINTR:
		return &error_interrupted;
	case EPIPE:
		return &error_reader_left;
	default:
		return error_failure("%s", strerror(buffer->failure));
	}
}

void buffer_deinit(struct buffer *buffer)
{
	vector_deinit(&buffer->bytes);
	*buffer = (struct buffer){};
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzers share. Each runs in a folder that tests/fuzz/run has prepared. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <profgen/base/buffer.h>
#include <profgen/base/cursor.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#define require(condition)                                                                      \
	((condition) ? (void)0 :                                                                \
		       (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
			abort()))

/* Consumes @err. */
static inline bool succeeded(struct error *err)
{
	require(!err || *err->text);
	error_destroy(err);
	return !err;
}

/* An input is several parts with this between them, which suits mutation better than lengths. */
#define PART_MARK "<part>"
#define MAX_PARTS 8

/* Each part has an allocation of its own, so that a read past its end is seen. */
struct parts {
	struct cursor part[MAX_PARTS];
	u8 *copy[MAX_PARTS];
};

static inline struct parts parts_split(const u8 *data, size_t size)
{
	struct cursor rest = cursor_over(data, size);
	struct parts parts = {};

	for (int i = 0; i < MAX_PARTS && cursor_left(&rest); i++) {
		const u8 *mark = memmem(rest.at, cursor_left(&rest), PART_MARK, strlen(PART_MARK));
		size_t length = (mark ?: rest.end) - rest.at;

		parts.copy[i] = malloc(length ?: 1);
		require(parts.copy[i]);
		parts.part[i] = cursor_over(memcpy(parts.copy[i], rest.at, length), length);
		cursor_bytes(&rest, length + strlen(PART_MARK));
	}
	return parts;
}

static inline void parts_deinit(struct parts *parts)
{
	array_for_each(copy, parts->copy)
		free(*copy);
}

#define __parts __cleanup(parts_deinit)

/* A copy of @part up to its first NUL, which the caller frees. */
static inline char *part_text(struct cursor part)
{
	char *text = strndup(part.at ? (const char *)part.at : "", cursor_left(&part));

	require(text);
	return text;
}

/* A path, and a descriptor, by which to read @contents until the next call. */
#define INPUT_FD 100
#define INPUT_PATH "/proc/self/fd/100"

static inline void input_set(struct cursor contents)
{
	ssize_t size = (ssize_t)cursor_left(&contents);
	int fd = memfd_create("input", 0);

	require(!size || pwrite(fd, contents.at, size, 0) == size);
	require(dup2(fd, INPUT_FD) == INPUT_FD && !close(fd));
}

static inline struct cursor contents_of(const struct buffer *buffer)
{
	return cursor_over(buffer->bytes.items, buffer->bytes.count);
}

static inline bool same_contents(const struct buffer *a, const struct buffer *b)
{
	return a->bytes.count == b->bytes.count &&
	       (!a->bytes.count || !memcmp(a->bytes.items, b->bytes.items, a->bytes.count));
}

/* The item of @array that the next byte of @cursor chooses. */
#define choose(cursor, array) ((array)[cursor_byte(cursor) % ARRAY_SIZE(array)])

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <unistd.h>

#include <profgen/base/cursor.h>
#include <profgen/base/path.h>
#include <profgen/counts/counts_file.h>

#include "counts_tables.h"

#define COUNTS_MAGIC "PGCOUNTS"
#define COUNTS_VERSION 3
#define COUNTS_HEADER_SIZE 32
#define COUNTS_CHECKED_FROM 16 /* the checksum covers the file from this offset on */
/* How many times its stored size the tables may have. Real ones stay far below. */
#define COUNTS_MAX_RATIO 64
#define DEFLATE_LEVEL 6
#define MAGIC_SIZE (sizeof(COUNTS_MAGIC) - 1)
#define READ_SIZE ((u64)1 << 20)

/* Returns the size of the result. */
static size_t deflate_at(int level, const struct buffer *plain, char *packed, size_t room)
{
	struct libdeflate_compressor *compressor =
		memory_require(libdeflate_alloc_compressor(level));
	size_t size = libdeflate_deflate_compress(compressor, plain->bytes.items,
						  plain->bytes.count, packed, room);

	libdeflate_free_compressor(compressor);
	return size;
}

void counts_file_write(const struct counts *counts, struct buffer *out)
{
	struct buffer plain __buffer = {}, sizes __buffer = {};

	counts_tables_write(counts, &plain);

	size_t room = libdeflate_deflate_compress_bound(NULL, plain.bytes.count);
	char *packed __free = memory_malloc(room);
	size_t size = deflate_at(DEFLATE_LEVEL, &plain, packed, room);

	/* Level 0 only stores. */
	if (plain.bytes.count > size * COUNTS_MAX_RATIO)
		size = deflate_at(0, &plain, packed, room);
	buffer_add_integer(&sizes, size, sizeof(u64));
	buffer_add_integer(&sizes, plain.bytes.count, sizeof(u64));

	u32 checksum = libdeflate_crc32(0, sizes.bytes.items, sizes.bytes.count);

	buffer_add_string(out, COUNTS_MAGIC);
	buffer_add_integer(out, COUNTS_VERSION, sizeof(u32));
	buffer_add_integer(out, libdeflate_crc32(checksum, packed, size), sizeof(u32));
	buffer_append(out, &sizes);
	buffer_add(out, packed, size);
}

typedef VECTOR(u8) byte_vector;

/* Until there are @wanted bytes, or no more. Memory follows what comes, not what is wanted. */
static struct error *read_up_to(int fd, byte_vector *bytes, u64 wanted)
{
	while (bytes->count < wanted) {
		size_t step = min(wanted - bytes->count, READ_SIZE);

		vector_reserve(bytes, bytes->count + step);

		ssize_t size = read(fd, bytes->items + bytes->count, step);

		if (size <= 0)
			return size ? error_failure("%m") : NULL;
		bytes->count += size;
	}
	return NULL;
}

static struct error *cut_short(size_t size)
{
	return error_failure(
		"the file is cut short, after %zu bytes; copy or make it again, or leave it out",
		size);
}

static struct error *check_magic(const byte_vector *bytes)
{
	if (bytes->count >= MAGIC_SIZE && !memcmp(bytes->items, "PERFILE2", MAGIC_SIZE))
		return error_failure(
			"this is a recording; reduce it first, with perf profgen -i FILE -o NAME.counts");
	if (bytes->count && memcmp(bytes->items, COUNTS_MAGIC, min(bytes->count, MAGIC_SIZE)) != 0)
		return error_failure(
			"this is not a counts file; make one with --format=counts, or give a list of them with --input-files");
	return bytes->count < COUNTS_HEADER_SIZE ? cut_short(bytes->count) : NULL;
}

static struct error *inflate_tables(const u8 *packed, u64 packed_size, u64 size,
				    struct counts *counts)
{
	if (!size || size > packed_size * COUNTS_MAX_RATIO)
		return counts_corrupt("its tables cannot have the size that it gives");

	u8 *plain __free = memory_malloc(size);
	struct libdeflate_decompressor *inflater = memory_require(libdeflate_alloc_decompressor());
	size_t used = 0;
	enum libdeflate_result result = libdeflate_deflate_decompress_ex(
		inflater, packed, packed_size, plain, size, &used, NULL);

	libdeflate_free_decompressor(inflater);
	if (result != LIBDEFLATE_SUCCESS || used != packed_size)
		return counts_corrupt("its tables do not inflate to the size that it gives");
	return counts_tables_read(plain, size, counts);
}

struct error *counts_file_read(int fd, struct counts *counts)
{
	byte_vector bytes __vector = {};
	struct error *err = read_up_to(fd, &bytes, COUNTS_HEADER_SIZE) ?: check_magic(&bytes);

	if (err)
		return err;

	struct cursor header = cursor_over(bytes.items + MAGIC_SIZE, bytes.count - MAGIC_SIZE);
	u64 version = cursor_integer(&header, sizeof(u32));
	u64 checksum = cursor_integer(&header, sizeof(u32));
	u64 packed_size = cursor_integer(&header, sizeof(u64));
	u64 size = cursor_integer(&header, sizeof(u64));
	u64 end = saturating_add(COUNTS_HEADER_SIZE, packed_size);

	if (version > COUNTS_VERSION)
		return error_failure(
			"the file has version %" PRIu64
			" of the format, and we read up to %d; use a newer perf-profgen",
			version, COUNTS_VERSION);
	if (!version)
		return counts_corrupt("its version is 0");
	if ((err = read_up_to(fd, &bytes, saturating_add(end, 1))))
		return err;
	if (bytes.count < end)
		return cut_short(bytes.count);
	if (bytes.count > end)
		return counts_corrupt("it goes on past its end; cat cannot join counts files");
	if (libdeflate_crc32(0, bytes.items + COUNTS_CHECKED_FROM, end - COUNTS_CHECKED_FROM) !=
	    checksum)
		return counts_corrupt("its checksum is wrong");
	return inflate_tables(bytes.items + COUNTS_HEADER_SIZE, packed_size, size, counts);
}

bool counts_file_is_at(const char *path)
{
	struct stat status;
	char magic[MAGIC_SIZE];
	int fd __close = stat(path, &status) || !S_ISREG(status.st_mode) ?
				 -1 :
				 open(path, O_RDONLY | O_CLOEXEC);

	return read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       !memcmp(magic, COUNTS_MAGIC, sizeof(magic));
}

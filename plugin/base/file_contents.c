// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>

struct error *file_contents_read_checked(const char *path, u64 limit, start_check *check,
					 struct buffer *out)
{
	int fd __close = path_open_input(path);
	struct stat status;
	char block[64 << 10];
	ssize_t size = fd < 0 || fstat(fd, &status) ? -1 : 1;

	while (size > 0) {
		if (check && out->bytes.count >= sizeof(block)) {
			struct error *err =
				check(path, cursor_over(out->bytes.items, out->bytes.count));

			if (err)
				return err;
			check = NULL;
		}
		if (!check && max((u64)status.st_size, (u64)out->bytes.count) > limit)
			return error_failure("%s is larger than %" PRIu64
					     " MiB, which is the limit; is it the right file?",
					     path, limit >> 20);
		size = read(fd, block, sizeof(block));
		buffer_add(out, block, max(size, 0));
	}
	return size < 0 ? error_failure("cannot read %s: %m", path) : NULL;
}

struct error *file_contents_read(const char *path, u64 limit, struct buffer *out)
{
	return file_contents_read_checked(path, limit, NULL, out);
}

const char *file_start_read(const char *path, struct file_start *file)
{
	int fd __close = open(path, O_RDONLY | O_CLOEXEC);

	file->text[max(read(fd, file->text, sizeof(file->text) - 1), (ssize_t)0)] = '\0';
	return file->text;
}

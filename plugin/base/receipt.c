// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/base/receipt.h>

struct error *receipt_init(struct receipt *receipt)
{
	if (pipe2(receipt->ends, O_NONBLOCK))
		return error_failure("cannot make a pipe: %m");
	receipt->address = path_of_descriptor(receipt->ends[1]);
	if (receipt->address)
		return NULL;
	close(receipt->ends[0]);
	close(receipt->ends[1]);
	return &error_no_memory;
}

void receipt_deinit(struct receipt *receipt)
{
	if (!receipt->address)
		return;
	close(receipt->ends[0]);
	close(receipt->ends[1]);
	free(receipt->address);
}

int receipt_read(const struct receipt *receipt)
{
	int last = RECEIPT_NONE;

	for (u8 word; read(receipt->ends[0], &word, 1) == 1;)
		last = word;
	return last;
}

struct error *receipt_open(const char *address, int *fd)
{
	*fd = address ? open(address, O_WRONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (*fd >= 0 || !address)
		return NULL;

	/* A $PERF such as sudo closes our descriptors; one that hides our /proc may keep them. */
	int inherited = (int)strtol(path_name(address), NULL, 10);
	struct stat status;

	if (fstat(inherited, &status) || !S_ISFIFO(status.st_mode) ||
	    (fcntl(inherited, F_GETFL) & O_ACCMODE) != O_WRONLY)
		return error_failure(
			"the plugin cannot reach perf profgen through %s; let $PERF name perf itself",
			address);
	*fd = inherited;
	return NULL;
}

void receipt_write(int fd, u8 word)
{
	if (fd >= 0 && write(fd, &word, 1) != 1)
		message_warning("the plugin cannot report to perf profgen: %m");
}

// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/sysmacros.h>

#include <profgen/base/message.h>

#include "map_watch.h"

static bool contains(const char *bytes, size_t size, const char *text)
{
	return memmem(bytes, size, text, strlen(text));
}

/* A mapping with a build ID has that in the place of the four numbers, and needs no more. */
static void note_inode(struct map_watch *watch, const char *bytes, size_t size)
{
	char line[PATH_MAX + 256];
	unsigned int major, minor;
	struct inode_id inode;
	int path = 0;

	snprintf(line, sizeof(line), "%.*s", (int)size - (bytes[size - 1] == '\n'), bytes);
	/* NOLINTNEXTLINE(cert-err34-c): perf printed these numbers */
	if (sscanf(line, "%*[^@]@ %*x %x:%x %" SCNu64 " %" SCNu64 "]: %*2cx%*c %n", &major, &minor,
		   &inode.number, &inode.generation, &path) != 4 ||
	    !path || !inode.number)
		return;
	inode.device = makedev(major, minor);
	mapped_files_add(watch->files, line + path, inode);
}

static ssize_t overhear(void *cookie, const char *line, size_t size)
{
	struct map_watch *watch = cookie;

	watch->changes++;
	if (contains(line, size, "PERF_RECORD_MMAP2"))
		note_inode(watch, line, size);
	if (contains(line, size, "PERF_RECORD_"))
		watch->proven |= contains(line, size, "PERF_RECORD_MMAP");
	else if (contains(line, size, "trace error") && !watch->trace_errors++)
		message_warning("perf:%.*s", (int)size - (line[size - 1] == '\n'), line);
	return (ssize_t)size;
}

struct error *map_watch_start(struct map_watch *watch, struct mapped_files *files)
{
	watch->files = files;
	watch->stream =
		memory_watch(fopencookie(watch, "w", (cookie_io_functions_t){ .write = overhear }));
	if (!watch->stream)
		return &error_no_memory;
	setlinebuf(watch->stream);
	watch->replaced = stdout;
	stdout = watch->stream;
	return NULL;
}

void map_watch_stop(struct map_watch *watch)
{
	if (!watch->stream)
		return;
	stdout = watch->replaced;
	fclose(take(watch->stream));
}

u64 map_watch_address_space(struct map_watch *watch, u32 pid, u8 cpumode)
{
	/* In other modes perf looks up addresses elsewhere, or not at all. */
	if (watch->proven &&
	    (cpumode == PERF_RECORD_MISC_USER || cpumode == PERF_RECORD_MISC_KERNEL))
		return watch->changes << 32 | pid;
	watch->changes += 2;
	return (watch->changes - 1) << 32 | pid;
}

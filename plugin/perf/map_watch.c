// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/sysmacros.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>

#include "map_watch.h"

/* A mapping with a build ID has that in the place of the four numbers, and needs no more. */
static void note_inode(struct map_watch *watch, const char *line)
{
	unsigned int major, minor;
	struct inode_id inode;
	int path = 0;

	/* NOLINTNEXTLINE(cert-err34-c): perf printed these numbers */
	if (sscanf(line, "%*[^@]@ %*x %x:%x %" SCNu64 " %" SCNu64 "]: %*2cx%*c %n", &major, &minor,
		   &inode.number, &inode.generation, &path) != 4 ||
	    !path || !inode.number)
		return;
	inode.device = makedev(major, minor);
	mapped_files_add(watch->files, line + path, inode);
}

/*
 * A command's name can come before the record's, and can look like its start. Then, as for the
 * kernel's mappings and for the rest of a name with a line break, anything may have changed.
 */
static void note_change(struct map_watch *watch, const char *line)
{
	const char *record = strstr(line, "PERF_RECORD_") ?: "";
	int pid = -1, tid = -1, parent = -1;
	u64 start = 0, size = 0;

	/* NOLINTBEGIN(cert-err34-c): perf printed these numbers */
	bool forked = sscanf(record, "PERF_RECORD_FORK(%d:%d):(%d:", &pid, &tid, &parent) == 3;
	bool exited = sscanf(record, "PERF_RECORD_EXIT(%d:%d)", &pid, &tid) == 2;

	if (has_prefix(record, "PERF_RECORD_MMAP"))
		sscanf(record, "%*s %d/%*d: [%" SCNx64 "(%" SCNx64, &pid, &start, &size);
	/* NOLINTEND(cert-err34-c) */

	/* perf keeps a process's mappings as threads come and go, and even across exec(). */
	if (has_prefix(record, "PERF_RECORD_COMM") ||
	    (pid != tid && (exited || (forked && parent == pid))))
		return;
	if (pid <= 0) {
		watch->all_changed = ++watch->now;
		return;
	}

	struct watched_process *process = &watch->processes[pid % MAP_WATCH_PROCESSES];

	process->changed = ++watch->now;
	/* A JIT keeps mapping more memory, mostly away from any file. */
	if (size && has_suffix(line, " //anon")) {
		process->start = process->end ? min(process->start, start) : start;
		process->end = max(process->end, saturating_add(start, size));
	} else {
		process->files_changed = process->changed;
		process->start = process->end = 0;
	}
	if (exited)
		process->leaderless = pid;
	else if (forked && process->leaderless == (u32)tid)
		process->leaderless = 0;
}

static bool note_loss(struct map_watch *watch, const char *line)
{
	const char *record = strstr(line, "PERF_RECORD_") ?: "";
	u64 lost;
	int end = 0;

	/* NOLINTNEXTLINE(cert-err34-c): perf printed this number */
	if (sscanf(record, "PERF_RECORD_LOST lost %" SCNu64 "%n", &lost, &end) != 1 || record[end])
		return false;
	accumulate(&watch->lost, lost);
	return true;
}

static ssize_t overhear(void *cookie, const char *bytes, size_t size)
{
	struct map_watch *watch = cookie;
	char line[PATH_MAX + 256];

	snprintf(line, sizeof(line), "%.*s", (int)size - (bytes[size - 1] == '\n'), bytes);
	if (note_loss(watch, line))
		return (ssize_t)size;
	note_change(watch, line);
	moved_text_note(watch->moved, strstr(line, "PERF_RECORD_") ?: "");
	if (watch->files && strstr(line, "PERF_RECORD_MMAP2"))
		note_inode(watch, line);
	if (strstr(line, "PERF_RECORD_"))
		watch->proven |= !!strstr(line, "PERF_RECORD_MMAP");
	else if (strstr(line, "trace error") && !watch->trace_errors++)
		message_warning("perf:%s", line);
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

void map_watch_describe(struct map_watch *watch, u32 pid, u32 tid, u8 cpumode,
			struct sample *sample)
{
	const struct watched_process *process = &watch->processes[pid % MAP_WATCH_PROCESSES];
	/* perf gives the threads that start after the first has ended mappings of their own. */
	u32 owner = process->leaderless == pid ? tid : pid;

	/* In other modes perf looks up addresses elsewhere, or not at all. */
	if (!watch->proven ||
	    (cpumode != PERF_RECORD_MISC_USER && cpumode != PERF_RECORD_MISC_KERNEL)) {
		sample->address_space = ++watch->now << 32 | pid;
		sample->earlier = (struct earlier_space){ .address_space = sample->address_space };
		return;
	}
	sample->address_space = max(watch->all_changed, process->changed) << 32 | owner;
	sample->earlier =
		(struct earlier_space){ max(watch->all_changed, process->files_changed) << 32 |
						owner,
					process->start, process->end };
}

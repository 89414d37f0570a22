// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/sysmacros.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>

#include "map_watch.h"

#define MAX_TYPE_LENGTH 40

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
	mapped_files_note(watch->files, strtoul(line + strlen("PERF_RECORD_MMAP2"), NULL, 10),
			  line + path, inode);
}

/* For the kernel's mappings, and for a record that we do not know, anything may have changed. */
static void note_change(struct map_watch *watch, const char *record)
{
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
	if (size && has_suffix(record, " //anon")) {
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

static void note_record(struct map_watch *watch, const char *record)
{
	u64 lost;

	/* NOLINTNEXTLINE(cert-err34-c): perf printed this number */
	if (sscanf(record, "PERF_RECORD_LOST lost %" SCNu64, &lost) == 1) {
		accumulate(&watch->lost, lost);
		return;
	}
	note_change(watch, record);
	moved_text_note(watch->moved, record);
	memfd_code_note(watch->memfds, record);
	if (watch->files && has_prefix(record, "PERF_RECORD_MMAP2"))
		note_inode(watch, record);
	watch->proven |= has_prefix(record, "PERF_RECORD_MMAP");
}

/*
 * perf prints a record's type by a call of its own. A name, which may hold anything, comes with a
 * blank or a line break after it, or in pieces far longer than a type.
 */
static bool starts_record(const char *bytes, size_t size)
{
	char type[MAX_TYPE_LENGTH + 1];

	snprintf(type, sizeof(type), "%.*s", (int)min(size, sizeof(type)), bytes);
	return has_prefix(type, "PERF_RECORD_") &&
	       strspn(type, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == size;
}

static ssize_t overhear(void *cookie, const char *bytes, size_t size)
{
	struct map_watch *watch = cookie;
	bool ends = size && bytes[size - 1] == '\n';

	if (starts_record(bytes, size)) {
		watch->in_record = true;
		watch->length = 0;
	}

	size_t kept = min(size - ends, sizeof(watch->line) - 1 - watch->length);

	memcpy(watch->line + watch->length, bytes, kept);
	watch->length += kept;
	watch->line[watch->length] = '\0';
	if (!ends)
		return (ssize_t)size;
	if (watch->in_record)
		note_record(watch, watch->line);
	else if (strstr(watch->line, "trace error") && !watch->trace_errors++)
		message_warning("perf:%s", watch->line);
	watch->in_record = false;
	watch->length = 0;
	return (ssize_t)size;
}

void map_watch_start(struct map_watch *watch, struct mapped_files *files)
{
	watch->files = files;
	watch->stream = memory_require(
		fopencookie(watch, "w", (cookie_io_functions_t){ .write = overhear }));
	/* So that we see where each of its calls starts. */
	setbuf(watch->stream, NULL);
	watch->replaced = stdout;
	stdout = watch->stream;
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

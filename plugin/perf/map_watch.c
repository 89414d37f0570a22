// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include <profgen/base/message.h>

#include "map_watch.h"

/* For the kernel's mappings, and for a record that we do not know, anything may have changed. */
static void note_change(struct map_watch *watch, const struct overheard *record)
{
	bool forked = record->kind == OVERHEARD_FORK, exited = record->kind == OVERHEARD_EXIT;
	int pid = record->pid, tid = record->tid;

	/* perf keeps a process's mappings as threads come and go, and even across exec(). */
	if (record->kind == OVERHEARD_RENAME || record->kind == OVERHEARD_EXEC ||
	    (pid != tid && (exited || (forked && record->parent == pid))))
		return;
	if (record->kind == OVERHEARD_UNKNOWN || pid <= 0) {
		watch->all_changed = ++watch->now;
		return;
	}

	struct watched_process *process = &watch->processes[pid % MAP_WATCH_PROCESSES];

	process->changed = ++watch->now;
	/* A JIT keeps mapping more memory, mostly away from any file. */
	if (record->size && !strcmp(record->path, "//anon")) {
		process->start = process->end ? min(process->start, record->start) : record->start;
		process->end = max(process->end, saturating_add(record->start, record->size));
	} else {
		process->files_changed = process->changed;
		process->start = process->end = 0;
	}
	if (exited)
		process->leaderless = pid;
	else if (forked && process->leaderless == (u32)tid)
		process->leaderless = 0;
}

static void note_line(struct map_watch *watch)
{
	const struct overheard record = overheard_parse(watch->line);

	if (record.kind == OVERHEARD_LOSS) {
		accumulate(&watch->lost, record.lost);
		return;
	}
	note_change(watch, &record);
	moved_text_note(watch->moved, &record);
	if (record.kind != OVERHEARD_MAPPING)
		return;
	watch->proven = true;
	memfd_code_note(watch->memfds, &record);
	if (record.executable && record.inode.number)
		mapped_files_note(watch->files, record.pid, record.path, record.inode);
}

static ssize_t overhear(void *cookie, const char *bytes, size_t size)
{
	struct map_watch *watch = cookie;
	bool ends = size && bytes[size - 1] == '\n';

	if (overheard_starts_line(bytes, size)) {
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
		note_line(watch);
	else if (strstr(watch->line, "trace error") && !watch->trace_errors++)
		message_warning("perf:%s", watch->line);
	watch->in_record = false;
	watch->length = 0;
	return (ssize_t)size;
}

void map_watch_start(struct map_watch *watch, struct mapped_files *files)
{
	watch->files = files;
	stream_tap_start(&watch->tap, &stdout, overhear, watch);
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

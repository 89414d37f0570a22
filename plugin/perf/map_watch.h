/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells when a process's mappings may have changed, and which inodes it mapped.
 *
 * perf has no hook for that, but with --show-mmap-events and --show-task-events it prints a line
 * for each change, in order with the samples. We read those lines by standing in for its stdout.
 * Until one has come, every sample counts as a change: slower, and just as right.
 */
#ifndef PROFGEN_MAP_WATCH_H
#define PROFGEN_MAP_WATCH_H

#include <limits.h>

#include <profgen/collect/sample.h>
#include <profgen/perfdata/mapped_files.h>

#include "memfd_code.h"
#include "moved_text.h"
#include "stream_tap.h"

#define MAP_WATCH_PROCESSES 4096

struct map_watch {
	struct stream_tap tap; /* the owner stops it */
	struct mapped_files *files;
	struct moved_text *moved;
	struct memfd_code *memfds;
	char line[PATH_MAX + 256]; /* what perf has printed of one record so far */
	size_t length;
	bool in_record;
	bool proven;	 /* a line of a mapping has come */
	u64 now;	 /* a clock that counts changes */
	u64 all_changed; /* when those of any process may have */
	struct watched_process {
		u64 changed, files_changed;
		u64 start, end; /* around the anonymous memory that was mapped since the latter */
		u32 leaderless; /* a PID whose first thread has ended, or 0 */
	} processes[MAP_WATCH_PROCESSES]; /* several PIDs share each */
	u64 lost;			  /* records, by the lines of --show-lost-events */
	u64 trace_errors;		  /* we pass on the first; perf gives their number */
};

/* perf must have MAP_WATCH_OPTIONS, and not --cpu, which hides some lines. */
void map_watch_start(struct map_watch *watch, struct mapped_files *files);

/* Call for each sample, to set its `address_space` and `earlier`. */
void map_watch_describe(struct map_watch *watch, u32 pid, u32 tid, u8 cpumode,
			struct sample *sample);

#endif

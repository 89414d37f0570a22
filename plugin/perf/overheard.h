/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The line that perf prints for a record that is no sample, under --show-mmap-events,
 * --show-task-events and --show-lost-events. perf does not promise its form, which only this module
 * knows.
 */
#ifndef PROFGEN_OVERHEARD_H
#define PROFGEN_OVERHEARD_H

#include <profgen/base/build_id.h>
#include <profgen/perfdata/mapped_files.h>

enum overheard_kind {
	OVERHEARD_UNKNOWN, /* another type of record, or a line that does not parse */
	OVERHEARD_LOSS,
	OVERHEARD_MAPPING,
	OVERHEARD_RENAME,
	OVERHEARD_EXEC,
	OVERHEARD_FORK,
	OVERHEARD_EXIT,
};

/* Only the members that the kind of record has are meaningful. */
struct overheard {
	enum overheard_kind kind;
	int pid, tid, parent; /* the kernel's mappings have the PID -1 */
	u64 lost;

	/* Of a mapping, which has a build ID, an inode or neither. */
	u64 start, size, offset;
	struct build_id build_id;
	struct inode_id inode;
	bool executable, shared;
	const char *path; /* within the line */
};

/* Whether these @bytes, which perf printed by one call, are the start of such a line. */
bool overheard_starts_line(const char *bytes, size_t size);

/* @line runs from "PERF_RECORD_" to before the line break. */
struct overheard overheard_parse(const char *line);

#endif

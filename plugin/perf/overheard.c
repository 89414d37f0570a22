// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include <profgen/base/path.h>

#include "overheard.h"

#define MAX_TYPE_LENGTH 40

/*
 * perf prints a record's type by a call of its own. A name, which may hold anything, comes with a
 * blank or a line break after it, or in pieces far longer than a type.
 */
bool overheard_starts_line(const char *bytes, size_t size)
{
	char type[MAX_TYPE_LENGTH + 1];

	snprintf(type, sizeof(type), "%.*s", (int)min(size, sizeof(type)), bytes);
	return has_prefix(type, "PERF_RECORD_") &&
	       strspn(type, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == size;
}

/* NOLINTBEGIN(cert-err34-c): perf printed these numbers */

/* Either "<BUILD_ID>" or "MAJOR:MINOR INODE GENERATION". A PERF_RECORD_MMAP has neither. */
static void parse_identity(const char *text, struct overheard *record)
{
	struct build_id *id = &record->build_id;
	unsigned int major, minor;
	u64 number, generation;

	while (*text == '<' && id->size < BUILD_ID_MAX &&
	       sscanf(text + 1 + (size_t)2 * id->size, "%2hhx", &id->bytes[id->size]) == 1)
		id->size++;
	if (sscanf(text, "%x:%x %" SCNu64 " %" SCNu64, &major, &minor, &number, &generation) == 4)
		record->inode = (struct inode_id){ makedev(major, minor), number, generation };
}

/* TYPE PID/TID: [START(SIZE) @ OFFSET IDENTITY]: ACCESS PATH */
static bool parse_mapping(const char *line, struct overheard *record)
{
	const char *access = strstr(line, "]: ");
	const char *blank = access ? strchr(access + strlen("]: "), ' ') : NULL;
	int identity = 0;

	if (!blank ||
	    sscanf(line, "%*s %d/%d: [%" SCNx64 "(%" SCNx64 ") @ %" SCNx64 " %n", &record->pid,
		   &record->tid, &record->start, &record->size, &record->offset, &identity) != 5)
		return false;
	parse_identity(line + identity, record);
	record->executable = memchr(access, 'x', blank - access);
	record->shared = blank[-1] == 's';
	record->path = blank + 1;
	return true;
}

static enum overheard_kind parse(const char *line, struct overheard *record)
{
	if (has_prefix(line, "PERF_RECORD_MMAP"))
		return parse_mapping(line, record) ? OVERHEARD_MAPPING : OVERHEARD_UNKNOWN;
	/* The command's name may hold colons, and ":PID/TID" follows it. */
	if (has_prefix(line, "PERF_RECORD_COMM exec:") &&
	    sscanf(strrchr(line, ':'), ":%d", &record->pid) == 1)
		return OVERHEARD_EXEC;
	if (has_prefix(line, "PERF_RECORD_COMM"))
		return OVERHEARD_RENAME;
	if (sscanf(line, "PERF_RECORD_FORK(%d:%d):(%d:", &record->pid, &record->tid,
		   &record->parent) == 3)
		return OVERHEARD_FORK;
	if (sscanf(line, "PERF_RECORD_EXIT(%d:%d)", &record->pid, &record->tid) == 2)
		return OVERHEARD_EXIT;
	if (sscanf(line, "PERF_RECORD_LOST lost %" SCNu64, &record->lost) == 1)
		return OVERHEARD_LOSS;
	return OVERHEARD_UNKNOWN;
}

/* NOLINTEND(cert-err34-c) */

struct overheard overheard_parse(const char *line)
{
	struct overheard record = {};

	record.kind = parse(line, &record);
	return record;
}

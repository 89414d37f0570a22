/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc tells of processes and threads. Any of them can end while it is read. */
#ifndef PROFGEN_PROCESS_H
#define PROFGEN_PROCESS_H

#include <sys/types.h>

#include <profgen/base/build_id.h>
#include <profgen/base/vector.h>

struct cpu_time {
	double user, system; /* in seconds */
};

struct process_status {
	char state; /* as ps shows it */
	pid_t parent;
	struct cpu_time time; /* with that of the children that it has waited for */
};

/* False if there is no such process. */
bool process_read_status(pid_t pid, struct process_status *status);

/* Adds the IDs of all processes; or, unless @pid is 0, those of its threads. */
void process_list(pid_t pid, u64_vector *ids);

/* Adds the IDs in a list such as "12,345". */
void process_parse_list(const char *list, u64_vector *ids);

/* Sends a signal to all our descendants, and returns how many live ones took it. */
size_t process_signal_descendants(int number);

struct process_mapping {
	u64 start, end, offset, inode;
	u32 major, minor;
	char access[5]; /* such as "r-xp" */
	const char *path;
};

typedef void process_mapping_visitor(void *owner, const struct process_mapping *mapping);

/* Visits the mappings of the thread @tid, in the order of their addresses. */
void process_for_each_mapping(pid_t tid, process_mapping_visitor *visit, void *owner);

#endif

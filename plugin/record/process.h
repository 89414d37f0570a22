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

/* Whether that thread is on a CPU, or waits for one. */
bool process_thread_runs(pid_t tid);

bool process_thread_has_child(pid_t tid);

/* The number of the system call in which that thread sleeps, or -1. */
long process_system_call(pid_t tid);

/* Whether that thread neither blocks, ignores nor handles @signal. */
bool process_takes_by_default(pid_t tid, int signal);

/* Its real user and group. False if there is no such thread. */
bool process_read_owner(pid_t tid, uid_t *user, gid_t *group);

/* Keep a thread, or for 0 the caller, on @cpu or off it. They do nothing where that is refused. */
void process_pin(pid_t tid, int cpu);
void process_keep_off(pid_t tid, int cpu);

/* The folder of a control group, which the caller frees; and the processes in it. */
char *process_cgroup_path(const char *name);
void process_list_cgroup(const char *name, u64_vector *ids);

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

/* Whether a mapping's path is of an ordinary file, and not of memory that a JIT could write. */
bool process_path_is_on_disk(const char *path);

typedef void process_mapping_visitor(void *owner, const struct process_mapping *mapping);

/* Visits the mappings of the thread @tid, in the order of their addresses. */
void process_for_each_mapping(pid_t tid, process_mapping_visitor *visit, void *owner);

#endif

// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>

#include "process.h"

/* The start of a thread's file, or "". The process's own file would add up all its threads. */
static const char *read_thread_file(pid_t tid, const char *name, struct file_start *file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return file_start_read(path, file);
}

/* The fields of a `stat` file from the end of the name, which may hold any character. */
static const char *after_name(const char *text)
{
	return strrchr(text, ')') ?: "";
}

bool process_read_status(pid_t pid, struct process_status *status)
{
	u64 user, system, children_user, children_system;
	double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
	struct file_start file;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote the numbers */
	if (sscanf(after_name(file_start_read(path, &file)),
		   ") %c %d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64 " %" SCNu64
		   " %" SCNu64,
		   &status->state, &status->parent, &user, &system, &children_user,
		   &children_system) != 6)
		return false;
	status->time = (struct cpu_time){ (double)(user + children_user) * tick,
					  (double)(system + children_system) * tick };
	return true;
}

bool process_thread_runs(pid_t tid)
{
	struct file_start file;

	return has_prefix(after_name(read_thread_file(tid, "stat", &file)), ") R");
}

bool process_thread_has_child(pid_t tid)
{
	struct file_start file;

	return *read_thread_file(tid, "children", &file);
}

long process_system_call(pid_t tid)
{
	struct file_start file;
	const char *text = read_thread_file(tid, "syscall", &file);

	return isdigit(*text) ? strtol(text, NULL, 10) : -1;
}

/* @label starts with a line break, which a `status` file escapes in the thread's name. */
static u64 status_field(const char *status, const char *label, int base)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, base) : UINT64_MAX;
}

bool process_takes_by_default(pid_t tid, int signal)
{
	struct file_start file;
	const char *status = read_thread_file(tid, "status", &file);
	u64 others = status_field(status, "\nSigBlk:", 16) | status_field(status, "\nSigIgn:", 16) |
		     status_field(status, "\nSigCgt:", 16);

	return !(others >> (signal - 1) & 1);
}

bool process_read_owner(pid_t tid, uid_t *user, gid_t *group)
{
	struct file_start file;
	const char *status = read_thread_file(tid, "status", &file);

	*user = status_field(status, "\nUid:", 10);
	*group = status_field(status, "\nGid:", 10);
	return *user != (uid_t)-1 && *group != (gid_t)-1;
}

void process_pin(pid_t tid, int cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	sched_setaffinity(tid, sizeof(cpus), &cpus);
}

void process_keep_off(pid_t tid, int cpu)
{
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	CPU_CLR(cpu, &cpus);
	sched_setaffinity(tid, sizeof(cpus), &cpus);
}

/* As perf does, this prefers the hierarchy of version 1 that has its controller. */
char *process_cgroup_path(const char *name)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *path = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if (!strcmp(mount->mnt_type, "cgroup") ?
			    !!hasmntopt(mount, "perf_event") :
			    !path && !strcmp(mount->mnt_type, "cgroup2")) {
			free(path);
			path = path_format("%s/%s", mount->mnt_dir, name);
		}
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

void process_list_cgroup(const char *name, u64_vector *ids)
{
	char *folder __free = process_cgroup_path(name);
	char *path __free = folder ? path_format("%s/cgroup.procs", folder) : NULL;
	FILE *list = path ? fopen(path, "re") : NULL;
	char line[32];

	if (!list)
		return;
	while (fgets(line, sizeof(line), list))
		vector_push(ids, (u64)strtoull(line, NULL, 10));
	fclose(list);
}

bool process_path_is_on_disk(const char *path)
{
	return path[0] == '/' && path[1] != '/' && !has_prefix(path, "/memfd:") &&
	       !has_prefix(path, "/dev/") && !has_prefix(path, "/anon_hugepage");
}

void process_list(pid_t pid, u64_vector *ids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *folder = opendir(pid ? path : "/proc");

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		u64 id = strtoull(entry->d_name, NULL, 10);

		if (id)
			vector_push(ids, id);
	}
	closedir(folder);
}

void process_parse_list(const char *list, u64_vector *ids)
{
	for (char *end; list && *list; list = end + !!*end)
		vector_push(ids, (u64)strtoull(list, &end, 10));
}

static bool descends_from(struct process_status status, pid_t ancestor)
{
	while (status.parent != ancestor)
		if (!process_read_status(status.parent, &status))
			return false;
	return true;
}

size_t process_signal_descendants(int number)
{
	u64_vector pids __vector = {};
	struct process_status status;
	size_t count = 0;

	/* All are found first, as a parent that ends breaks the line to its children for a moment.
	 */
	process_list(0, &pids);
	vector_filter(&pids, pid,
		      process_read_status((pid_t)*pid, &status) && descends_from(status, getpid()));
	vector_for_each(pid, &pids)
		count += !kill((pid_t)*pid, number);
	return count;
}

void process_for_each_mapping(pid_t tid, process_mapping_visitor *visit, void *owner)
{
	char path[32], *line __free = NULL;
	size_t room = 0;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);

	FILE *maps = fopen(path, "re");

	if (!maps)
		return;
	while (getline(&line, &room, maps) > 0) {
		struct process_mapping mapping;
		int name = 0;

		*strchrnul(line, '\n') = '\0';
		/* NOLINTNEXTLINE(cert-err34-c): as above */
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &mapping.start, &mapping.end, mapping.access, &mapping.offset,
			   &mapping.major, &mapping.minor, &mapping.inode, &name) != 7)
			continue;
		mapping.path = line + name;
		visit(owner, &mapping);
	}
	fclose(maps);
}

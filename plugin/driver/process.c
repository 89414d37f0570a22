// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include <profgen/base/path.h>

#include "process.h"

bool process_read_status(pid_t pid, struct process_status *status)
{
	char path[32], text[1024] = "";
	u64 user, system, children_user, children_system;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	int fd __close = open(path, O_RDONLY | O_CLOEXEC);
	/* The name before it may hold any character. */
	const char *fields = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;
	double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);

	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote the numbers */
	if (!fields || sscanf(fields,
			      ") %c %d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64
			      " %" SCNu64 " %" SCNu64,
			      &status->state, &status->parent, &user, &system, &children_user,
			      &children_system) != 6)
		return false;
	status->time = (struct cpu_time){ (double)(user + children_user) * tick,
					  (double)(system + children_system) * tick };
	return true;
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

// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>

#include "cpu_list.h"

void cpu_list_print(const cpu_set_t *cpus, struct buffer *out)
{
	const char *separator = "";

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int first = cpu;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		while (CPU_ISSET(cpu + 1, cpus))
			cpu++;
		buffer_printf(out, "%s%d", separator, first);
		if (cpu > first)
			buffer_printf(out, "-%d", cpu);
		separator = ",";
	}
}

static bool lists_any(const char *path, const cpu_set_t *cpus)
{
	struct file_start file;

	file_start_read(path, &file);
	for (char *at = file.text; *at >= '0' && *at <= '9'; at += *at == ',') {
		long first = strtol(at, &at, 10),
		     last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		for (long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, cpus))
				return true;
	}
	return false;
}

void cpu_list_print_kinds(const cpu_set_t *cpus, struct buffer *out)
{
	/* Where perf looks. Only the PMU of a kind of core has this file. */
	char *pattern __free =
		path_format("%s/bus/event_source/devices/*/cpus", getenv("SYSFS_PATH") ?: "/sys");
	glob_t found;

	if (!memory_watch(!glob(pattern, 0, NULL, &found)))
		return;
	for (char **path = found.gl_pathv; *path; path++) {
		char *folder __free = path_directory(*path);

		if (lists_any(*path, cpus))
			buffer_printf(out, " (%s)", path_name(folder));
	}
	globfree(&found);
}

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

/* Looks where perf does. On success, the caller frees @found. */
static bool find_in_pmus(const char *pattern, glob_t *found)
{
	char *whole __free = path_format("%s/bus/event_source/devices/%s",
					 getenv("SYSFS_PATH") ?: "/sys", pattern);

	return memory_watch(!glob(whole, 0, NULL, found));
}

static bool has_pmu(const char *pattern)
{
	glob_t found;
	bool exists = find_in_pmus(pattern, &found);

	if (exists)
		globfree(&found);
	return exists;
}

bool cpus_lack_counters(void)
{
	return has_pmu("software") && !has_pmu("cpu*") && !has_pmu("*/cpus") && !has_pmu("arm*");
}

void cpu_list_print_kinds(const cpu_set_t *cpus, struct buffer *out)
{
	glob_t found;

	/* Only the PMU of a kind of core has this file. */
	if (!find_in_pmus("*/cpus", &found))
		return;
	for (char **path = found.gl_pathv; *path; path++) {
		char *folder __free = path_directory(*path);

		if (lists_any(*path, cpus))
			buffer_printf(out, " (%s)", path_name(folder));
	}
	globfree(&found);
}

// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <unistd.h>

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

struct pmus {
	char *folder;
	struct dirent **items; /* by name */
	int count;
};

/* Looks where perf does. glibc's glob() would free its matches twice if memory ran out. */
static struct pmus pmus_list(void)
{
	struct pmus pmus = { .folder = path_format("%s/bus/event_source/devices",
						   getenv("SYSFS_PATH") ?: "/sys") };

	memory_watch((pmus.count = scandir(pmus.folder, &pmus.items, NULL, alphasort)) >= 0);
	return pmus;
}

static void pmus_deinit(struct pmus *pmus)
{
	for (int i = 0; i < pmus->count; i++)
		free(pmus->items[i]);
	free(pmus->items);
	free(pmus->folder);
}

/* Only the PMU of a kind of core has this file. The caller frees the path. */
static char *pmu_cpus_path(const struct pmus *pmus, int i)
{
	return path_format("%s/%s/cpus", pmus->folder, pmus->items[i]->d_name);
}

bool cpus_lack_counters(void)
{
	struct pmus pmus __cleanup(pmus_deinit) = pmus_list();
	bool has_software = false;

	for (int i = 0; i < pmus.count; i++) {
		const char *name = pmus.items[i]->d_name;
		char *path __free = pmu_cpus_path(&pmus, i);

		if (has_prefix(name, "cpu") || has_prefix(name, "arm") || !access(path, F_OK))
			return false;
		has_software |= !strcmp(name, "software");
	}
	return has_software;
}

void cpu_list_print_kinds(const cpu_set_t *cpus, struct buffer *out)
{
	struct pmus pmus __cleanup(pmus_deinit) = pmus_list();

	for (int i = 0; i < pmus.count; i++) {
		char *path __free = pmu_cpus_path(&pmus, i);

		if (lists_any(path, cpus))
			buffer_printf(out, " (%s)", pmus.items[i]->d_name);
	}
}

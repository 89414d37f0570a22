// SPDX-License-Identifier: GPL-2.0-only
#include <time.h>

#include <profgen/perfdata/mapped_files.h>

/* NTP steers the monotonic clock and not perf's, so they part by up to a crystal's error. */
#define CLOCK_DRIFT 1e-4

void mapped_files_deinit(struct mapped_files *files)
{
	table_deinit(&files->files);
	string_pool_deinit(&files->paths);
}

void mapped_files_add(struct mapped_files *files, const char *path, struct inode_id inode)
{
	struct mapped_file wanted = { .key.path = string_pool_add(&files->paths, path) };
	struct mapped_file *file = wanted.key.path ? table_get(&files->files, &wanted.key) : NULL;

	if (!file)
		return;
	if (!file->inode.number)
		file->inode = inode;
	file->inode.generation = file->inode.generation ?: inode.generation;
	/* Not by device: each container of one image has its own. */
	file->several |= inode.number != file->inode.number ||
			 (inode.generation && inode.generation != file->inode.generation);
}

const struct mapped_file *mapped_files_find(struct mapped_files *files, const char *path)
{
	struct mapped_file wanted = { .key.path = string_pool_add(&files->paths, path) };

	return table_find(&files->files, &wanted.key);
}

static double seconds(struct timespec time)
{
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return seconds(time);
}

bool mapped_file_changed(const struct mapped_file *mapped, const struct stat *status)
{
	/* On another device, numbers say nothing: it may be an overlay, or another machine. */
	if (mapped->inode.number != status->st_ino)
		return mapped->inode.device == status->st_dev;

	/* Samples are timed from the boot. A write since a later boot came after them in any case.
	 */
	double uptime = now(CLOCK_MONOTONIC), age = now(CLOCK_REALTIME) - seconds(status->st_mtim);

	return mapped->mapped_by && age >= 0 &&
	       uptime - age > (double)mapped->mapped_by / 1e9 + uptime * CLOCK_DRIFT;
}

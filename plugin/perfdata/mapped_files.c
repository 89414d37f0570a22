// SPDX-License-Identifier: GPL-2.0-only
#include <time.h>

#include <profgen/perfdata/mapped_files.h>

/* NTP steers the monotonic clock and not perf's, so they part by up to a crystal's error. */
#define CLOCK_DRIFT 1e-4
/* Memory must not follow the number of processes. Later ones have only the row for all. */
#define MAX_PROCESS_ROWS 8192

void mapped_files_deinit(struct mapped_files *files)
{
	table_deinit(&files->files);
	string_pool_deinit(&files->paths);
}

static void add(struct mapped_files *files, u32 process, const char *path, struct inode_id inode)
{
	struct mapped_file wanted = { .key = { string_pool_add(&files->paths, path), process } };
	struct mapped_file *file = table_get(&files->files, &wanted.key);

	if (!file->inode.number)
		file->inode = inode;
	file->inode.generation = file->inode.generation ?: inode.generation;
	/* Not by device: each container of one image has its own. */
	file->several |= inode.number != file->inode.number ||
			 (inode.generation && inode.generation != file->inode.generation);
}

void mapped_files_note(struct mapped_files *files, u32 process, const char *path,
		       struct inode_id inode)
{
	add(files, 0, path, inode);
	if (files->files.count < MAX_PROCESS_ROWS || mapped_files_find(files, process, path))
		add(files, process, path, inode);
}

struct mapped_file *mapped_files_find(struct mapped_files *files, u32 process, const char *path)
{
	struct mapped_file wanted = { .key = { string_pool_add(&files->paths, path), process } };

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

/*
 * How many seconds @time is after the mapping, and the @error of that. Samples are timed from the
 * boot. A time since a later boot came after them in any case.
 */
static double since_mapping(const struct mapped_file *mapped, struct timespec time, double *error)
{
	double uptime = now(CLOCK_MONOTONIC), age = now(CLOCK_REALTIME) - seconds(time);

	*error = uptime * CLOCK_DRIFT;
	return mapped->mapped_by && age >= 0 ? uptime - age - (double)mapped->mapped_by / 1e9 : 0;
}

bool mapped_file_is_intact(const struct mapped_file *mapped, const struct stat *status)
{
	double error, since = since_mapping(mapped, status->st_mtim, &error);

	return !mapped->several && mapped->inode.number == status->st_ino && since <= error;
}

bool mapped_file_is_elsewhere(const struct mapped_file *mapped, const struct stat *status)
{
	double error, since = since_mapping(mapped, status->st_ctim, &error);

	/* An overlay can put the number of a layer into the high bits. */
	if (mapped->several || (u32)mapped->inode.number == (u32)status->st_ino)
		return false;
	return mapped->inode.device != status->st_dev || since < -error;
}

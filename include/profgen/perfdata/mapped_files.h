/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inodes that a recording's code was mapped from, where the mappings have no build ID. They
 * show that a path has led to more than one file. A zeroed one is empty.
 */
#ifndef PROFGEN_MAPPED_FILES_H
#define PROFGEN_MAPPED_FILES_H

#include <sys/stat.h>

#include <profgen/base/string_pool.h>

struct inode_id {
	dev_t device;
	u64 number;
	u64 generation; /* 0 in the mappings that perf read from /proc */
};

struct mapped_file {
	struct {
		const char *path; /* pooled */
		u64 process;	  /* 0 for all */
	} key;
	struct inode_id inode; /* the first */
	bool several;
	bool other_sampled; /* samples may be of another file than the one now at the path */
	u64 mapped_by;	    /* the time of the next sample */
};

struct mapped_files {
	TABLE(struct mapped_file) files;
	size_t dated; /* how many have `mapped_by` */
	struct string_pool paths;
};

void mapped_files_deinit(struct mapped_files *files);

void mapped_files_note(struct mapped_files *files, u32 process, const char *path,
		       struct inode_id inode);

/* Call with the time of each sample. */
static inline void mapped_files_date(struct mapped_files *files, u64 time)
{
	while (unlikely(files->dated < files->files.count))
		files->files.items[files->dated++].mapped_by = time;
}

/* NULL if nothing is known of @path in @process, which is 0 for all. */
struct mapped_file *mapped_files_find(struct mapped_files *files, u32 process, const char *path);

/* Whether the file with @status is the very one that was mapped, and was not written since. */
bool mapped_file_is_intact(const struct mapped_file *mapped, const struct stat *status);

/* Whether it is another file, and yet no replacement: for the process, the path led elsewhere. */
bool mapped_file_is_elsewhere(const struct mapped_file *mapped, const struct stat *status);

#endif

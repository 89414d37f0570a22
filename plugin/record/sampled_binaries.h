/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps copies of a recording's binaries in perf's build-ID cache, so that the recording can still
 * be read after they are rebuilt. perf does not do so for a stream, nor with --buildid-mmap.
 */
#ifndef PROFGEN_SAMPLED_BINARIES_H
#define PROFGEN_SAMPLED_BINARIES_H

#include <profgen/base/string_pool.h>
#include <profgen/perfdata/perf_record.h>

struct mapped_binary {
	struct {
		const char *path;
		u8 build_id[sizeof(struct build_id)];
	} key;
	struct build_id build_id;
	u32 pid; /* of the first process that mapped it */
	int fd;	 /* keeps the file, which may be deleted before the end; or -1 */
	bool sampled;
};

struct mapped_pages {
	struct {
		u64 first, last, binary;
	} key;
};

struct sampled_page {
	struct {
		u64 number;
	} key;
};

/* Starts zeroed. Its size has a limit, past which every mapped binary counts as sampled. */
struct sampled_binaries {
	TABLE(struct mapped_binary) binaries;
	TABLE(struct mapped_pages) mappings;
	TABLE(struct sampled_page) pages;
	struct string_pool paths;
	bool all;
};

/* Give it each record. @time_index is the word of a sample that holds its time. */
void sampled_binaries_add(struct sampled_binaries *sampled, const struct perf_event_header *record,
			  size_t time_index);

/*
 * Copies them, and warns if it cannot. Unless they are @for_later, it copies only those that are
 * not at their paths, as in a container.
 */
void sampled_binaries_keep(struct sampled_binaries *sampled, const string_vector *debug_dirs,
			   bool for_later);
void sampled_binaries_deinit(struct sampled_binaries *sampled);

#endif

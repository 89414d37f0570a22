/* SPDX-License-Identifier: GPL-2.0-only */
/* Which build a recorded mapping was of, where its build ID is missing or does not settle that. */
#ifndef PROFGEN_FILE_IDENTITY_H
#define PROFGEN_FILE_IDENTITY_H

#include <profgen/counts/counts.h>
#include <profgen/perfdata/mapped_files.h>
#include <profgen/perfdata/recording.h>

/* What a recording tells of its files, besides their paths and build IDs. */
struct file_evidence {
	struct mapped_files *mapped;
	const struct recording *recording;
	const struct timespec *recorded_by; /* 0 for a stream */
};

/* When a file was made, and last written. Where the first is not known, both are the last. */
struct file_span {
	struct timespec began, ended;
};

bool file_span_read(int fd, struct file_span *span);

/*
 * Completes the @key of the file that @process mapped from @path, which has perf's build ID or
 * none. If the file now at @path is another, and nothing is known of the one that ran, returns one
 * of the marks in object_match.h; else "". The user has @vouched for a @path under --symfs.
 */
const char *file_identify(const struct file_evidence *evidence, u32 process, const char *path,
			  bool vouched, struct object_key *key);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Which build a recorded mapping was of, where its build ID is missing or does not settle that. */
#ifndef PROFGEN_FILE_IDENTITY_H
#define PROFGEN_FILE_IDENTITY_H

#include <profgen/perfdata/mapped_files.h>

/* What a recording tells of its files, besides their paths and build IDs. */
struct file_evidence {
	struct mapped_files *mapped;
	const int *header_fd;
	const struct timespec *recorded_by; /* 0 for a stream */
};

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Warns where a profile rests on a file that may not be the build that ran. */
#ifndef PROFGEN_BUILD_CHECK_H
#define PROFGEN_BUILD_CHECK_H

#include <profgen/jobs/job.h>
#include <profgen/perfdata/mapped_files.h>
#include <profgen/perfdata/recording.h>

/*
 * Call when @jobs are built, or one has failed. @recording is NULL unless it is a file.
 * @mapped is empty unless the driver runs perf.
 */
void build_check(const job_vector *jobs, const struct counts *counts, struct catalog *catalog,
		 struct mapped_files *mapped, const struct recording *recording);

#endif

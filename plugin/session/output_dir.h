/* SPDX-License-Identifier: GPL-2.0-only */
/* --output-dir: one request that stands for a compiler profile of each hot object. */
#ifndef PROFGEN_OUTPUT_DIR_H
#define PROFGEN_OUTPUT_DIR_H

#include <profgen/jobs/job.h>

/*
 * Appends to @jobs a built job for each hot object. @dir_job is that of the request itself, and is
 * never built. An object that gives no profile costs a warning; if none gives one, that is an
 * error.
 */
__must_check struct error *output_dir_build(struct job *dir_job, job_vector *jobs);

#endif

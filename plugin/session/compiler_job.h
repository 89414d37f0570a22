/* SPDX-License-Identifier: GPL-2.0-only */
/* The stages of a job that writes for a compiler: binary, raw profile, source profile. */
#ifndef PROFGEN_COMPILER_JOB_H
#define PROFGEN_COMPILER_JOB_H

#include <profgen/session/job.h>

unsigned int compiler_job_needs(const struct request *request, const struct event *event);

/* The job's events are chosen already. */
__must_check struct error *compiler_job_build(struct job *job, struct counts *counts,
					      struct catalog *catalog);

#endif

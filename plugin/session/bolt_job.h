/* SPDX-License-Identifier: GPL-2.0-only */
/* The stages of a job that writes for BOLT. */
#ifndef PROFGEN_BOLT_JOB_H
#define PROFGEN_BOLT_JOB_H

#include <profgen/session/job.h>

unsigned int bolt_job_needs(const struct request *request, const struct event *event);

/* The job's events are chosen already. */
__must_check struct error *bolt_job_build(struct job *job, struct counts *counts,
					  struct catalog *catalog);

/* Adds to the closing account the command that reads the job's output. */
void bolt_job_advise(const struct job *job, struct buffer *out);

#endif

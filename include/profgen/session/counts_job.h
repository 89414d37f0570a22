/* SPDX-License-Identifier: GPL-2.0-only */
/* A job that saves the counts. */
#ifndef PROFGEN_COUNTS_JOB_H
#define PROFGEN_COUNTS_JOB_H

#include <profgen/session/job.h>

/* The enum need bits of all the profiles that can be made from saved counts. */
unsigned int counts_job_needs(const struct event *event);

/* The events are chosen already. */
__must_check struct error *counts_job_build(struct job *job, const struct counts *counts);

/* What the enum need bits @needs call for. */
struct detail detail_for_needs(unsigned int needs);

#endif

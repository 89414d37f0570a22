/* SPDX-License-Identifier: GPL-2.0-only */
/* A job that saves the counts, and the part of shared counts that is any one job's. */
#ifndef PROFGEN_COUNTS_JOB_H
#define PROFGEN_COUNTS_JOB_H

#include <profgen/counts_sum.h>
#include <profgen/job.h>

/* The enum need bits of all the profiles that can be made from saved counts. */
unsigned int counts_job_needs(const struct event *event);

/* The events are chosen already. */
__must_check struct error *counts_job_build(struct job *job, const struct counts *counts);

/* What the enum need bits @needs call for. */
struct detail detail_for_needs(unsigned int needs);

/*
 * Finer keys round differently, so a profile must not see the detail that another asked for. Points
 * @counts, which is sorted, at a copy without it, if need be. The job owns the copy, whose objects
 * have the same numbers.
 */
__must_check struct error *job_narrow_counts(struct job *job, struct counts **counts);

#endif

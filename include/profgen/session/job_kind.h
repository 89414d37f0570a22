/* SPDX-License-Identifier: GPL-2.0-only */
/* Hands a job to the module for its kind of model. */
#ifndef PROFGEN_JOB_KIND_H
#define PROFGEN_JOB_KIND_H

#include <profgen/session/job.h>

/* The enum need bits that the job has for @event. */
unsigned int job_needs(const struct job *job, const struct event *event);

/*
 * Finer keys round differently, so a profile must not see the detail that another asked for. Points
 * @counts, which is sorted, at a copy without it, if need be. The job owns the copy, whose objects
 * have the same numbers.
 */
__must_check struct error *job_narrow_counts(struct job *job, struct counts **counts);

/* Chooses the events, and makes the model, which refers to @counts and @catalog. */
__must_check struct error *job_build(struct job *job, struct counts *counts,
				     struct catalog *catalog);

#endif

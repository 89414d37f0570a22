/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a compiler's job that decides on pseudo probes and calling contexts. */
#ifndef PROFGEN_CONTEXT_JOB_H
#define PROFGEN_CONTEXT_JOB_H

#include <profgen/session/job.h>

/* Whether @event has to be counted by context for @request. */
bool context_job_wants(const struct request *request, const struct event *event);

/* Whether the job, whose binary and format are settled, goes by probes and not by lines. */
bool context_job_by_probes(const struct job *job);

/* Fills in the job's raw contexts from its samples, or leaves them empty for a flat profile. */
__must_check struct error *context_job_gather(struct job *job);

/* Checks the contexts that were read from an unsymbolized profile against the binary. */
__must_check struct error *context_job_check(struct job *job);

#endif

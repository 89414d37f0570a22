/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a profile for a compiler has calling contexts, and whether it goes by pseudo probes. */
#ifndef PROFGEN_CONTEXT_CHOICE_H
#define PROFGEN_CONTEXT_CHOICE_H

#include <profgen/address/raw_contexts.h>
#include <profgen/jobs/job.h>

/* Whether @event has to be counted by context for @request. */
bool contexts_wanted(const struct request *request, const struct event *event);

/* Whether the job, whose binary and format are settled, goes by probes and not by lines. */
bool correlates_by_probes(const struct job *job);

/* Fills in @contexts from the job's samples, or leaves them empty for a flat profile. */
__must_check struct error *contexts_gather(struct job *job, raw_contexts *contexts);

/* Checks the @contexts that were read from an unsymbolized profile against the binary. */
__must_check struct error *contexts_check(struct job *job, raw_contexts *contexts);

#endif

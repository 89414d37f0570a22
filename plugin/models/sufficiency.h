/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Warns of a thin profile: one for which a longer recording would make a faster build. The limits
 * come from the benchmark's `enough` suite. --profile-density-threshold=0 turns the warnings off.
 */
#ifndef PROFGEN_SUFFICIENCY_H
#define PROFGEN_SUFFICIENCY_H

#include <profgen/jobs/job.h>
#include <profgen/source/source_profile.h>

/* @disagreement is the share of the counts on which two halves of the samples differ. */
void sufficiency_judge_estimate(struct job *job, double disagreement);

/* Also serves --show-density. @estimate_scale is the count of one sample, or 0 if none is
 * estimated. */
void sufficiency_judge_source(struct job *job, const struct source_profile *source,
			      double estimate_scale);

#endif

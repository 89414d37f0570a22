// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include <profgen/base/message.h>
#include <profgen/source/summary.h>

#include "sufficiency.h"

#define MOST_DISAGREEMENT 0.10
/* The disagreement falls as this power of the samples. */
#define FALL 0.4
/* CPython gained no more after 7,900 samples, whatever the halves said. Redis did after 6,100. */
#define ENOUGH_SAMPLES 20000
/* Chance moves a share by 1 / sqrt(samples), however long the branch stack of each sample is. */
#define LEAST_SAMPLES 100
/* llvm-profgen's. It calls good profiles thin, so it speaks only for those with few branches. */
#define USUAL_DENSITY 50
#define ENOUGH_BRANCHES 50000

static void check_samples(struct job *job)
{
	u64 used = account_used(&job->account);

	if (used < LEAST_SAMPLES)
		message_doubt(
			"the profile of %s is thin: it rests on %" PRIu64
			" sample%s, and %d are enough; record about %.0f times as long, or at a higher rate",
			binary_path(job->profiled.binary), used, plural(used), LEAST_SAMPLES,
			ceil(LEAST_SAMPLES / fmax((double)used, 1)));
}

void sufficiency_judge_estimate(struct job *job, double disagreement)
{
	double agreement = 100 * (1 - disagreement);
	double factor = fmin(pow(disagreement / MOST_DISAGREEMENT, 1 / FALL),
			     ENOUGH_SAMPLES / fmax((double)account_used(&job->account), 1));

	account_detail(&job->account, "two halves of the samples agree on %.0f%% of the counts",
		       agreement);
	if (!job->request->profile_density_threshold)
		return;
	if (factor > 1)
		message_doubt(
			"the profile of %s is thin: two halves of its samples agree on only %.0f%% of the counts, and %.0f%% is enough; "
			"record about %.0f times as long, or at a higher rate",
			binary_path(job->profiled.binary), floor(agreement),
			100 * (1 - MOST_DISAGREEMENT), ceil(factor));
	else
		check_samples(job);
}

static double density_wanted(const struct job *job)
{
	u64 branches = 0;

	if (job->request->profile_density_threshold >= 0)
		return job->request->profile_density_threshold;
	if (job->profiled.own)
		vector_for_each(branch, &job->profiled.own->branches)
			accumulate(&branches, (*branch)->count);
	return branches < ENOUGH_BRANCHES ? USUAL_DENSITY : 0;
}

void sufficiency_judge_source(struct job *job, const struct source_profile *source,
			      double estimate_scale)
{
	const struct request *request = job->request;
	const char *name =
		request->output ? output_label(&job->output) : binary_path(job->profiled.binary);
	double density = summary_density(source, request->profile_density_cutoff_hot) /
			 (estimate_scale ?: 1);
	double wanted = density_wanted(job);

	if (request->show_density)
		message_note(
			"%s: functions with a density of %.1f or more hold %.2f%% of the counts",
			name, density, (double)request->profile_density_cutoff_hot / 10000);
	/* Hits are meant to be sparse, as most lines never miss. Estimates are judged by halves. */
	if (request->symbolizer.leading_ip_only || estimate_scale)
		return;
	if (density > 0 && density < wanted)
		message_doubt(
			"%s: the profile's density is low (%.1f samples a line); it would optimise better with %.1fx more samples, "
			"so record for longer or with a shorter period",
			name, density, wanted / density);
	else if (request->profile_density_threshold < 0 && !request->unsymbolized_profile)
		check_samples(job);
}

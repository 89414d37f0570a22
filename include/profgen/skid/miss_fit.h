/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shares each inexact branch-miss sample among the branches that could have caused it.
 *
 * A sample has two delays: from the miss until its branch stack stopped, and from then until the IP
 * was taken. The second is 0 unless the stack froze. A candidate's weight is the chance that it
 * missed, times that of the delays that it implies. All are learnt from the samples, by
 * expectation-maximisation, and the delays get free histograms. A zeroed fit is empty.
 */
#ifndef PROFGEN_MISS_FIT_H
#define PROFGEN_MISS_FIT_H

#include <profgen/skid/branch_graph.h>

/* The longest skid that is considered, in instructions. */
#define MAX_SKID 64

/* One pass of a branch. */
struct candidate {
	u32 edge;
	s32 distance : 31; /* instructions between it and position 0; negative if it comes later */
	u32 flagged : 1;   /* as mispredicted */
	/*
	 * On a path, a first guess that it missed; else, that control went on from it to the IP.
	 * After learning, its share of the sample.
	 */
	float chance;
};

#define AT_IP UINT32_MAX
#define MAX_STOPS (MAX_SKID + 1)

/* Positions at which the branch stack may have stopped. */
struct stop {
	u16 first, end;
	u32 route;    /* from there to the IP, or AT_IP */
	float chance; /* that control came this far with no taken branch */
};

struct miss_sample {
	const struct sample_count *row;
	u32 first, count; /* its candidates, the newest first */
	u32 first_stop, stop_count;
};

struct miss_fit {
	struct branch_graph graph; /* with no passes if the candidates are not from paths */
	VECTOR(struct miss_sample) samples;
	VECTOR(struct candidate) candidates;
	VECTOR(struct stop) stops;
	double skid[MAX_SKID];	       /* until the stack stops */
	double run_on[ROUTE_BINS + 1]; /* from then on, by a route's bins; the last is for AT_IP */
};

/* Leaves it empty. */
void miss_fit_deinit(struct miss_fit *fit);

/* Starts a sample, to which the candidates and stops that are added next belong. */
void miss_fit_open(struct miss_fit *fit, const struct sample_count *row);
void miss_fit_add_candidate(struct miss_fit *fit, struct candidate candidate);
void miss_fit_add_stop(struct miss_fit *fit, struct stop stop);

/* Gives each candidate its share; all get 0 if none is near enough. */
void miss_fit_learn(struct miss_fit *fit, bool on_paths);

/* The sample's candidates, for the vector macros to read. */
struct candidates {
	struct candidate *items;
	size_t count;
};

static inline struct candidates miss_candidates(const struct miss_fit *fit,
						const struct miss_sample *sample)
{
	return (struct candidates){ sample->count ? &fit->candidates.items[sample->first] : NULL,
				    sample->count };
}

#endif

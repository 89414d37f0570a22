/* SPDX-License-Identifier: GPL-2.0-only */
/* One requested profile, from its request to its finished model. */
#ifndef PROFGEN_JOB_H
#define PROFGEN_JOB_H

#include <profgen/address/object_rows.h>
#include <profgen/base/output.h>
#include <profgen/counts/counts_sum.h>
#include <profgen/options/options.h>
#include <profgen/symbols/catalog.h>

struct job {
	const struct request *request;
	const struct format *format; /* as requested, until the binary settles it */
	u32 object;		     /* the one that it is of, among those of a folder; else 0 */
	bool made_output_dir;
	struct output output;
	struct counts counts; /* its own part of the counts, if it needs one; see job_kind.h */
	event_vector events;
	struct rows_by_object by_object;
	struct job *parent; /* whose rows it shares, or NULL */
	struct profiled_binary profiled;
	struct models models;
	bool estimated; /* from plain samples */
	struct account account;
	struct buffer description; /* of the model, for the closing account */
};

typedef VECTOR(struct job *) job_vector;

/* Appends a new job to @jobs; NULL when memory runs out. */
struct job *job_add(job_vector *jobs, const struct request *request);
void job_destroy(struct job *job);

/* Checks what can be checked before any sample. */
__must_check struct error *job_prepare(struct job *job, struct catalog *catalog);

/* Fills in the job's own counts, sorted. */
__must_check struct error *job_copy_counts(struct job *job, const struct counts *counts,
					   const struct addition *how);

__must_check struct error *job_choose_events(struct job *job, const struct counts *counts);

/* Tells whether the profile is made from branch stacks, and refuses those that hold no ranges. */
__must_check struct error *job_uses_branches(const struct job *job, bool *by_branches);

/* Fills in `profiled`, with its rows of branches or else of hits. */
__must_check struct error *job_find_binary(struct job *job, struct counts *counts,
					   struct catalog *catalog, bool by_branches);

/* The refusal of an empty profile, with the account so far. */
__must_check struct error *job_empty_error(struct job *job, const char *reason);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* One requested profile, from its request until it is written; and the steps that models share. */
#ifndef PROFGEN_JOB_H
#define PROFGEN_JOB_H

#include <profgen/address/object_counts.h>
#include <profgen/base/output.h>
#include <profgen/jobs/request.h>

/* What a profile of one binary is made from. */
enum job_input {
	INPUT_HITS,
	INPUT_STACKS,
	INPUT_SINGLE_BRANCHES,
};

struct job {
	const struct request *request;
	const struct format *format; /* as requested, until the binary settles it */
	const struct counts *counts; /* of the whole run, and sorted by the time it is built */
	struct catalog *catalog;
	struct output output;
	size_t terminal_width; /* 0 if the output is not a terminal */
	event_vector events;
	struct frame_tree frames;   /* of its hits */
	void *profile;		    /* what its model builds; set to NULL to leave it unfreed */
	const struct job *baseline; /* for diff: the same request, built from the old counts */
	struct account account;
	struct buffer description; /* of the profile, for the closing account */

	/* For a profile of one binary. */
	struct profiled_binary profiled;
	enum job_input input;
	struct counts_by_object split;
	struct account split_notes; /* on the periods and skid of `split` */

	/* The job of an --output-dir adds one for each hot object, and lends them its `split`. */
	struct job *dir_job;
	u32 object; /* the one that an added job profiles; else 0 */
	struct memory_hook dir_hook;
	bool made_output_dir;
};

typedef VECTOR(struct job *) job_vector;

/* The enum need bits that the struct request @owner has for @event. It can serve in a mask. */
unsigned int request_needs(const void *owner, const struct event *event);

/* Appends a new job to @jobs. The arguments must outlive it. */
struct job *job_add(job_vector *jobs, const struct request *request, const struct counts *counts,
		    struct catalog *catalog);
void job_destroy(struct job *job);

/* Checks what can be checked before any sample. */
__must_check struct error *job_prepare(struct job *job);

__must_check struct error *job_choose_events(struct job *job);

/* Chooses the events, and has the model build the profile. */
__must_check struct error *job_build(struct job *job);

/* The enum need bits for --leading-ip-only. */
unsigned int request_needs_for_hits(const struct request *request, const struct event *event);

/* Sets `input`, and fills in `profiled` with that. Refuses branch stacks that hold no ranges. */
__must_check struct error *job_find_binary(struct job *job);

/* Appends @unmasked, of @event, to @hits: through the job's mask, and corrected for skid. */
void job_add_hits(struct job *job, const struct event *event, const sample_table *unmasked,
		  hit_vector *hits, struct account *account);

/* The refusal of an empty profile, with the account so far. */
__must_check struct error *job_empty_error(struct job *job, const char *reason);

#endif

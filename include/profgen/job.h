/* SPDX-License-Identifier: GPL-2.0-only */
/* One requested profile, from its request to its finished model. */
#ifndef PROFGEN_JOB_H
#define PROFGEN_JOB_H

#include <profgen/catalog.h>
#include <profgen/options.h>
#include <profgen/output.h>

struct job {
	const struct request *request;
	struct output output;
	event_vector events;
	hit_vector hits;
	struct subject subject;
	struct models models;
	bool estimated; /* from plain samples */
	struct account account;
	struct buffer description; /* of the model, for the closing account */
};

/* Checks what can be checked before any sample. Needs job_deinit() even on failure. */
__must_check struct error *job_init(struct job *job, const struct request *request,
				    struct catalog *catalog);
void job_deinit(struct job *job);

/* The enum need bits that the job has for @event. */
unsigned int job_needs(const struct job *job, const struct event *event);

/* Makes the model, which refers to @counts and @catalog. */
__must_check struct error *job_build(struct job *job, struct counts *counts,
				     struct catalog *catalog);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* One run: it checks the outputs, takes the samples, and then writes every profile or none. */
#ifndef PROFGEN_SESSION_H
#define PROFGEN_SESSION_H

#include <profgen/base/output_set.h>
#include <profgen/base/task.h>
#include <profgen/collect/collector.h>
#include <profgen/jobs/job.h>
#include <profgen/options/options.h>
#include <profgen/perfdata/loss_tally.h>
#include <profgen/perfdata/mapped_files.h>
#include <profgen/perfdata/recording.h>
#include <profgen/session/command_check.h>
#include <profgen/session/rescue.h>

struct session {
	const struct options *options;
	struct counts counts;
	char *root; /* the absolute path of --symfs, or NULL */
	struct catalog catalog;
	struct collector collector; /* give it the samples */
	job_vector jobs;	    /* each with an output */
	job_vector output_dirs;	    /* these add to `jobs` at the end */
	struct output_set outputs;  /* of `jobs` */
	int standard_output;	    /* the descriptor that "-" stands for */

	struct recording recording; /* or the start of its stream; not open if neither is at hand */
	struct tracing_data tracing;
	struct mapped_files mapped;
	struct command_check commands;

	/* Of a recording that is a file. */
	bool has_file;
	struct stat file_status;
	char *file_name;
	struct task loss_reader;
	struct losses losses;

	struct rescue rescue; /* zeroed, unless the recording cannot be read again */
};

/*
 * @options must outlive the session, and the session must not move. Call session_deinit() even if
 * this fails.
 */
__must_check struct error *session_init(struct session *session, const struct options *options);
void session_deinit(struct session *session);

/* Starts to read the named binaries' debug info, and a file's losses, on other threads. */
void session_preload(struct session *session);

/* Does the same for the objects and branches so far that will be needed. Call it now and then. */
void session_preload_objects(struct session *session);

/* Tells of the recording, if it is a regular file, and checks that it is whole. */
__must_check struct error *session_set_file(struct session *session, int fd, const char *name);

/*
 * Unless the recording can be read again, has session_finish() save the counts if it fails. Call it
 * before the samples. @words are those of the options.
 */
void session_allow_rescue(struct session *session, char *const *words, int count);

/*
 * Completes the counts, after the last sample of a recording. @announced is the loss that perf
 * printed as it read, or NULL if it printed none of the records.
 */
void session_end_samples(struct session *session, const u64 *announced);

bool session_uses_standard_output(const struct session *session);

/* Builds the profiles, for another session to compare its own with. */
__must_check struct error *session_build(struct session *session);

/* Builds and publishes the profiles, and prints the account. It catches signals while writing. */
__must_check struct error *session_finish(struct session *session);

#endif
